package share

import "testing"

func TestPercent(t *testing.T) {
	for share, want := range map[float64]string{
		0: "0%", 0.0004: "0.0%", 0.057: "5.7%", 0.0999: "9.9%", 0.29: "29%", 0.648: "64%", 0.9999: "99%", 1: "100%",
	} {
		if got := Percent(share); got != want {
			t.Errorf("%v is %s, want %s", share, got, want)
		}
	}
}

func TestBusiest(t *testing.T) {
	for _, c := range []struct {
		loads   []int64
		busiest int
		skewed  bool
	}{
		{nil, 0, false},
		{[]int64{9000}, 0, false},
		{[]int64{0, 999}, 1, false},
		{[]int64{1000, 2999, 1000}, 1, false},
		{[]int64{1000, 3000, 1000}, 1, true},
	} {
		busiest, _, skewed := Busiest(c.loads)
		if busiest != c.busiest || skewed != c.skewed {
			t.Errorf("%v: got %d, %v", c.loads, busiest, skewed)
		}
	}
}
