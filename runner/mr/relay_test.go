package mr

import (
	"errors"
	"testing"
	"testing/synctest"

	"gomr/conf"
	"gomr/runner/internal/job/raw"
)

// A task's context ends a moment before Alive says so, and in that moment emit still sends blocks.
func TestARelayStopsThoughBlocksComeAfterTheTasksEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // which fails if all goroutines wait
		task := raw.NewTask(t.Context(), raw.ID{}, conf.New())
		r := newRelay(task, func() raw.Emit { return func(_, _ []byte) {} })
		task.Fail(errors.New("no longer wanted"))
		for range 100 * relayBlocks {
			r.block = raw.AppendRecord(r.block, []byte("key"), nil)
			r.send()
		}
		r.stop()
	})
}
