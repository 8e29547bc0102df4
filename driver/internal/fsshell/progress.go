package fsshell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A meter is a progress bar. A nil one shows nothing.
type meter struct{ bar *progressbar.ProgressBar }

// showProgress draws a bar for a copy of so many bytes, or of an unknown number, if standard error is a terminal.
func (s *shell) showProgress(target *item, total int64) *meter {
	if f, ok := s.stderr.(*os.File); s.quiet || !ok || !term.IsTerminal(int(f.Fd())) {
		return nil
	}
	const unknown = -1
	return &meter{progressbar.NewOptions64(cmp.Or(total, unknown), progressbar.OptionSetWriter(s.stderr),
		progressbar.OptionSetDescription(fmt.Sprintf("%.30q", target.path.Base())), progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())}
}

// follow returns a Writer that moves the bar on as it passes bytes to w.
func (m *meter) follow(w io.Writer) io.Writer {
	if m == nil {
		return w
	}
	return io.MultiWriter(w, m)
}

func (m *meter) end() {
	if m != nil {
		_ = m.bar.Finish()
	}
}

// Write never fails, though the bar does when a source has grown.
func (m *meter) Write(p []byte) (int, error) {
	_ = m.bar.Add(len(p))
	return len(p), nil
}

// A throttle keeps what is written under so many bytes each second.
type throttle struct {
	ctx     context.Context
	to      io.Writer
	rate    float64
	start   time.Time
	written int
}

func (t *throttle) Write(p []byte) (int, error) {
	t.written += len(p)
	due := t.start.Add(time.Duration(float64(t.written) / t.rate * float64(time.Second)))
	select {
	case <-time.After(time.Until(due)):
		return t.to.Write(p)
	case <-t.ctx.Done():
		return 0, t.ctx.Err()
	}
}
