// Package tera has the three programs of the sort benchmark: teragen, terasort and teravalidate.
package tera

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"gomr/conf"
	"gomr/driver"
	"gomr/jobs/internal/operand"
	"gomr/runner"
	"gomr/runner/format"
	"gomr/runner/mr"
)

var rowsKey = conf.Int64Key("mapreduce.terasort.num-rows", 0, "The rows that teragen writes. Its operand sets it.")

// teraGen writes the first rows of the sort benchmark's one fixed series.
var teraGen = mr.RegisterFunc("teragen", func(c *conf.Conf) (*mr.Job, error) {
	rows, err := rowsKey.Get(c)
	return mr.MapRange(rows, generateRows).Only().WriteAs(mr.Tera), err
})

func generateRows(t *mr.Task, numbers iter.Seq[int64], emit func([]byte, []byte)) error {
	const digits = "0123456789ABCDEF"
	// A row is a random key, its number in hexadecimal and random filler, with fixed marks between them.
	row := []byte("KKKKKKKKKK\x00\x11" + strings.Repeat("0", 32) + "\x88\x99\xaa\xbb" + strings.Repeat("F", 48) +
		"\xcc\xdd\xee\xff")
	var random uint128
	var checksum int64
	first := true
	for n := range numbers {
		if first {
			random, first = randomAfter(n), false
		}
		random = random.mul(multiplier).add(increment)
		binary.BigEndian.PutUint64(row, random.hi)
		binary.BigEndian.PutUint16(row[8:], uint16(random.lo>>48))
		for i, rest := 43, n; rest > 0; i, rest = i-1, rest>>4 {
			row[i] = digits[rest&15]
		}
		for i := range 12 {
			binary.BigEndian.PutUint32(row[92-4*i:], 0x01010101*uint32(digits[random.lo>>(4*i)&15]))
		}
		checksum += int64(crc32.ChecksumIEEE(row))
		emit(row[:10], row[10:])
	}
	t.Counter("org.apache.hadoop.examples.terasort.TeraGen$Counters", "CHECKSUM").Add(checksum)
	return nil
}

// The benchmark's linear congruential generator, which starts at 0.
var (
	multiplier = uint128{0x2360ed051fc65da4, 0x4385df649fccf645}
	increment  = uint128{0x4a696d4772617952, 0x4950202020202001}
)

// randomAfter returns the generator's state after n steps, by doubling the step for each bit of n.
func randomAfter(n int64) (state uint128) {
	for a, c := multiplier, increment; n > 0; a, c, n = a.mul(a), a.mul(c).add(c), n>>1 {
		if n&1 != 0 {
			state = state.mul(a).add(c)
		}
	}
	return state
}

type uint128 struct{ hi, lo uint64 }

func (x uint128) add(y uint128) uint128 {
	lo, carry := bits.Add64(x.lo, y.lo, 0)
	return uint128{x.hi + y.hi + carry, lo}
}

func (x uint128) mul(y uint128) uint128 {
	hi, lo := bits.Mul64(x.lo, y.lo)
	return uint128{hi + x.hi*y.lo + x.lo*y.hi, lo}
}

// Gen is the program teragen.
var Gen = driver.Program{
	Name:        "teragen",
	Description: "Generate rows for terasort.",
	Usage:       "ROWS OUT",
	Help: "A row has 100 bytes. ROWS may end in k, m, b or t, for thousands up to trillions.\nEach map task " +
		"writes one part file.",
	Keys: []conf.AnyKey{format.MapsKey},
	Run: func(ctx context.Context, call *driver.Call) error {
		if err := operand.Count(call, 2, 2); err != nil {
			return err
		}
		rows, err := parseRows(call.Args[0])
		if err != nil {
			return err
		}
		call.Conf.Set(rowsKey.Name, strconv.FormatInt(rows, 10))
		return call.Run(ctx, &runner.Step{Job: teraGen, Output: call.Args[1]})
	},
}

func parseRows(arg string) (int64, error) {
	number, unit := strings.ToLower(arg), int64(1)
	if i := strings.IndexByte("kmbt", number[len(number)-1]); i >= 0 {
		number, unit = number[:len(number)-1], int64(math.Pow10(3*(i+1)))
	}
	rows, err := strconv.ParseInt(number, 10, 64)
	if err != nil || rows < 0 || rows > math.MaxInt64/unit {
		return 0, driver.Usagef("ROWS must be a whole number, such as 1000 or 10m, not %q", arg)
	}
	return rows * unit, nil
}
