package task

import (
	"bytes"
	"sync"
)

const maxLog = 32 << 10

// A Log keeps the end of what an attempt writes to it, from any goroutine.
type Log struct {
	mu   sync.Mutex
	tail []byte
}

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.tail) > 2*maxLog {
		l.tail = append(l.tail[:0], last(l.tail)...)
	}
	l.tail = append(l.tail, last(p)...)
	return len(p), nil
}

// Bytes returns a copy of the log.
func (l *Log) Bytes() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	return bytes.Clone(last(l.tail))
}

func last(b []byte) []byte { return b[max(len(b)-maxLog, 0):] }
