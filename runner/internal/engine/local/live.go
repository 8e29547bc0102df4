package local

import "gomr/runner/counters"

// progress is the share of its work that a running attempt has done. It is not all, even once the input is read.
func (a *attempt) progress() float64 { return min(a.done, 0.99) }

// noteRunning puts what the running attempts have done so far into the job's status. Their counters show for now,
// and count for good only if they succeed.
func (p *phase) noteRunning() {
	var live counters.Set
	live.AddAll(p.counters.Values())
	counted := map[int]bool{} // the tasks, since one may have two attempts
	for _, a := range p.running {
		record := &p.status.Attempts[a.record]
		record.Status, record.Progress = a.task.Status(), a.progress()
		if counted[record.Task] {
			continue
		}
		counted[record.Task] = true
		values := a.task.Counters.Values()
		live.AddAll(values)
		if !p.reduce { // the task's own counter moves only at the end of a split
			live.Add(counters.MapInputRecords, a.task.Position().Records-values.Get(counters.MapInputRecords))
		}
	}
	p.status.Counters = live.Values()
	p.pollScan()
}
