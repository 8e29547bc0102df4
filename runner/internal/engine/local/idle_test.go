package local

import (
	"strings"
	"testing"
	"time"
)

func TestAdviceOnReducers(t *testing.T) {
	slow := serialPhase{
		reducers: 1, slots: 16, cores: 16, job: time.Minute, took: 50 * time.Second, work: 60 * time.Second,
	}
	if advice := slow.advice(); !strings.Contains(advice, "1.2 of 16 cores") ||
		!strings.Contains(advice, "-Dmapreduce.job.reduces=16 ") {
		t.Errorf("the advice is %q", advice)
	}
	for name, change := range map[string]func(*serialPhase){
		"a short job":       func(p *serialPhase) { p.job, p.took, p.work = 6*time.Second, 5*time.Second, 6*time.Second },
		"a long map phase":  func(p *serialPhase) { p.job = 2 * time.Minute },
		"enough reducers":   func(p *serialPhase) { p.reducers = 16 },
		"busy cores":        func(p *serialPhase) { p.work = 15 * p.took },
		"room for just one": func(p *serialPhase) { p.slots = 1 },
	} {
		phase := slow
		change(&phase)
		if advice := phase.advice(); advice != "" {
			t.Errorf("%s gets the advice %q", name, advice)
		}
	}
}
