package bunzip2

import (
	"bytes"
	"runtime"
	"sync"
)

// Nothing but its magic says where a block starts, and a block's own bits can look the same. So other cores decode
// whatever looks like a block, and the Reader takes only those results that start where it has come to itself.

// A guess is a block that another goroutine decodes.
type guess struct {
	start int64 // of its magic, in bits
	done  chan struct{}

	block block
	end   int64
	err   error
}

// All Readers share these, so that memory follows the cores and not the number of tasks.
var (
	guesses  = make(chan struct{}, 2*runtime.GOMAXPROCS(0)) // a token for each that no Reader has taken or dropped
	decoding = make(chan struct{}, runtime.GOMAXPROCS(0))
	decoders = sync.Pool{New: func() any { return new(blockDecoder) }}
)

// guessAhead starts on the blocks after the one at a bit. It looks no further ahead than it has come, so that a look
// at a file's top costs one block.
func (r *Reader) guessAhead(bit int64) {
	w, want := &r.window, min(r.blocks, cap(guesses))
	if !r.Parallel || cap(decoding) == 1 || bit/8 >= r.end {
		want = 0
	}
	if len(r.guesses) > 0 {
		bit = r.guesses[len(r.guesses)-1].start
	}
	if want > 0 {
		w.scan()
	}
	w.dropMarks(bit + 1)
	for len(r.guesses) < want {
		w.findMarks(2) // a block ends before the next mark
		if len(w.marks) == 0 || w.marks[0]/8 >= r.end {
			return
		}
		select {
		case guesses <- struct{}{}:
		default:
			return
		}
		g := &guess{start: w.marks[0], done: make(chan struct{})}
		go g.decode(w.from(g.start))
		r.guesses, w.marks = append(r.guesses, g), w.marks[1:]
	}
}

func (g *guess) decode(data []byte) {
	decoding <- struct{}{}
	defer func() { <-decoding }()
	defer close(g.done)
	src := bytes.NewReader(data)
	in := bitReader{src: src}
	in.take(int(g.start % 8))
	in.takeMagic()
	g.err = g.block.read(&in)
	g.end = 8*(g.start/8+int64(len(data)-src.Len())) - int64(in.count)
}

// takeGuess returns the block at a bit if it has been decoded without a fault, and drops the guesses before it.
func (r *Reader) takeGuess(bit int64) *guess {
	for len(r.guesses) > 0 && r.guesses[0].start <= bit {
		g := r.guesses[0]
		r.guesses[0], r.guesses = nil, r.guesses[1:]
		<-guesses
		if g.start < bit {
			continue
		}
		r.guessAhead(bit)
		<-g.done
		if g.err == nil {
			return g
		}
	}
	r.guessAhead(bit)
	return nil
}

// Close gives up the Reader's share of the other cores.
func (r *Reader) Close() {
	for range r.guesses {
		<-guesses
	}
	r.guesses = nil
}
