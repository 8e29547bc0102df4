// Package inorder works on the pieces of one stream in parallel and delivers them in their order.
package inorder

// Queue runs work on up to a fixed number of pieces at once, and passes each finished piece to
// deliver on the goroutine that calls Add or Finish. Every goroutine ends with its piece, so an
// abandoned Queue leaks nothing. A Queue is not safe for concurrent use.
type Queue[T any] struct {
	workers int
	work    func(*T)
	deliver func(*T) error
	running []running[T] // oldest first
	err     error
}

type running[T any] struct {
	piece *T
	done  chan struct{}
}

// New returns a Queue. With fewer than two workers it starts no goroutine.
func New[T any](workers int, work func(*T), deliver func(*T) error) *Queue[T] {
	return &Queue[T]{workers: workers, work: work, deliver: deliver}
}

// Add takes over piece and returns the next one to fill: a delivered piece, contents and all, or
// a zero one. After deliver has failed, Add and Finish return that error and deliver no more.
func (q *Queue[T]) Add(piece *T) (*T, error) {
	if q.workers < 2 || q.err != nil {
		return piece, q.Finish(piece)
	}
	var spare *T
	if len(q.running) == q.workers {
		spare = q.deliverOldest()
	} else {
		spare = new(T)
	}
	done := make(chan struct{})
	q.running = append(q.running, running[T]{piece, done})
	go func() {
		defer close(done)
		q.work(piece)
	}()
	return spare, q.err
}

// Finish works on last in the calling goroutine, and delivers it after all earlier pieces.
func (q *Queue[T]) Finish(last *T) error {
	if q.err == nil {
		q.work(last)
	}
	for len(q.running) > 0 {
		q.deliverOldest()
	}
	if q.err == nil {
		q.err = q.deliver(last)
	}
	return q.err
}

func (q *Queue[T]) deliverOldest() *T {
	oldest := q.running[0]
	q.running = append(q.running[:0], q.running[1:]...)
	<-oldest.done
	if q.err == nil {
		q.err = q.deliver(oldest.piece)
	}
	return oldest.piece
}
