package mr

import (
	"math/bits"

	"gomr/conf"
	"gomr/runner/format"
)

// rangeInput returns an input that has no files. Its records are empty, and their offsets count from 0 up to count.
func rangeInput(c *conf.Conf, count int64) (*format.Input, error) {
	if count < 0 {
		return nil, conf.Errorf("a job cannot read %d numbers", count)
	}
	maps, err := format.MapsKey.Get(c)
	return &format.Input{Format: numbersFormat{count, maps}}, err
}

type numbersFormat struct {
	count int64
	maps  int
}

// Splits gives each of mapreduce.job.maps tasks an even share, rounded as Hadoop's teragen does.
func (n numbersFormat) Splits(s *format.Splitter) ([]format.Split, error) {
	maps := n.maps
	if s.SampleSize > 0 {
		maps = s.AtLeast
	}
	splits := make([]format.Split, max(maps, 1))
	var start int64
	for i := range splits {
		hi, lo := bits.Mul64(uint64(n.count), uint64(i+1))
		end, rest := bits.Div64(hi, lo, uint64(len(splits)))
		if rest != 0 {
			end++
		}
		splits[i] = format.Split{Start: start, Length: int64(end) - start, Task: i + 1}
		start = int64(end)
	}
	return splits, nil
}

func (numbersFormat) Open(f *format.File) (format.Records, error) {
	return &numbers{at: f.Start - 1, end: f.Start + f.Length}, nil
}

type numbers struct{ at, end int64 }

func (n *numbers) Next() ([]byte, bool) {
	n.at++
	return nil, n.at < n.end
}

func (n *numbers) Offset() int64 { return n.at }
func (n *numbers) Err() error    { return nil }
