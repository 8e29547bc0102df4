package task

import "gomr/runner/internal/job/raw"

// twice returns a combiner that passes its output through combine once more, as Hadoop does when it merges spills.
func twice(job *raw.Job) raw.Reduce {
	combine := job.Combine
	return func(t *raw.Task, in *raw.Groups, emit raw.Emit) error {
		var held []byte // a block of the first pass's records
		var pack []byte
		again := func() {
			blocks := func() (block []byte) {
				block, held = held, nil
				return block
			}
			if err := combine(t, job.GroupsByKey(t, blocks), emit); err != nil {
				t.Fail(err)
			}
		}
		err := combine(t, in, func(key, value []byte) {
			if job.Packing == raw.PackedByEngine {
				pack = raw.AppendPacked(pack[:0], value)
				value = pack
			}
			held = raw.AppendRecord(held, key, value)
			if len(held) > t.Buffer/4 {
				again()
			}
		})
		if err == nil && held != nil {
			again()
		}
		return err
	}
}
