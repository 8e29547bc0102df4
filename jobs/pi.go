package jobs

import (
	"context"
	"fmt"
	"iter"
	"math"
	"math/big"
	"strconv"

	"gomr/conf"
	"gomr/driver"
	"gomr/jobs/internal/operand"
	"gomr/runner"
	"gomr/runner/counters"
	"gomr/runner/format"
	"gomr/runner/mr"
)

var pointsKey = conf.Int64Key("pi.points", 0, "The points that pi tries. Its operands set it.")

var insideCounter = counters.Name{Group: "pi", Name: "Points inside the circle"}

// piJob counts the points of a Halton sequence that fall inside the unit square's circle. Its result is a counter.
var piJob = mr.RegisterFunc("pi", func(c *conf.Conf) (*mr.Job, error) {
	points, err := pointsKey.Get(c)
	return mr.MapRange(points, countInside).Sort().Reducers(1), err // one empty part file, not one for each map
})

func countInside(t *mr.Task, points iter.Seq[int64], _ func(mr.Null, mr.Null)) error {
	var xs, ys *halton
	var inside int64
	for n := range points {
		if xs == nil {
			xs, ys = newHalton(2, n), newHalton(3, n)
		}
		// The conversions forbid a fused multiply-add, which would round unlike Java.
		if x, y := xs.next()-0.5, ys.next()-0.5; float64(x*x)+float64(y*y) <= 0.25 {
			inside++
		}
	}
	t.Counter(insideCounter.Group, insideCounter.Name).Add(inside)
	return nil
}

// A halton is a count whose digits are mirrored behind the point. It adds and subtracts in Hadoop's order, so that
// rounding puts the same points inside.
type halton struct {
	base    int64
	digits  [64]int64   // lowest first
	weights [65]float64 // 1, then each digit's
	value   float64
}

func newHalton(base, count int64) *halton {
	h := &halton{base: base, weights: [65]float64{1}}
	for i := range h.digits {
		h.digits[i], count = count%base, count/base
		h.weights[i+1] = h.weights[i] / float64(base)
		h.value += float64(float64(h.digits[i]) * h.weights[i+1])
	}
	return h
}

func (h *halton) next() float64 {
	for i := range h.digits {
		h.value += h.weights[i+1]
		h.digits[i]++
		if h.digits[i] < h.base {
			break
		}
		h.digits[i] = 0
		h.value -= h.weights[i]
	}
	return h.value
}

var piProgram = driver.Program{
	Name:        "pi",
	Description: "Estimate pi by a quasi-Monte Carlo method.",
	Usage:       "MAPS SAMPLES",
	Help:        "Each of MAPS map tasks tries SAMPLES points.",
	Run:         runPi,
}

func runPi(ctx context.Context, call *driver.Call) error {
	if err := operand.Count(call, 2, 2); err != nil {
		return err
	}
	maps, err := operand.Number("MAPS", call.Args[0], 1, 1_000_000)
	if err != nil {
		return err
	}
	samples, err := operand.Number("SAMPLES", call.Args[1], 1, math.MaxInt64/maps)
	if err != nil {
		return err
	}
	call.Conf.Set(format.MapsKey.Name, strconv.FormatInt(maps, 10))
	call.Conf.Set(pointsKey.Name, strconv.FormatInt(maps*samples, 10))
	step := &runner.Step{Job: piJob}
	if err := call.Run(ctx, step); err != nil || call.DryRun {
		return err
	}
	pi := big.NewRat(step.Status.Counters.Get(insideCounter), maps*samples)
	_, err = fmt.Fprintf(call.Stdout, "Number of Maps  = %d\nSamples per Map = %d\nEstimated value of Pi is %s\n",
		maps, samples, pi.Mul(pi, big.NewRat(4, 1)).FloatString(20))
	return err
}
