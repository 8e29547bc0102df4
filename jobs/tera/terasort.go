package tera

import (
	"bytes"
	"context"
	"fmt"
	"hash/crc32"
	"iter"
	"math"
	"math/big"
	"path"
	"strconv"

	"gomr/conf"
	"gomr/driver"
	"gomr/jobs/internal/operand"
	"gomr/runner"
	"gomr/runner/mr"
)

var (
	teraSampleKey = conf.IntKey("mapreduce.terasort.partitions.sample", 100_000, "The keys that terasort samples.").
			Between(1, operand.MaxSample)
	teraPlacesKey = conf.IntKey("mapreduce.terasort.num.partitions", 10,
		"The places that terasort takes its sample from.").Between(1, operand.MaxSample)
	teraSimpleKey = conf.BoolKey("mapreduce.terasort.simplepartitioner", false,
		"Whether terasort takes no sample, and divides the keys' first three bytes evenly.")
	teraCopiesKey = conf.IntKey("mapreduce.terasort.output.replication", 0,
		"The copies of terasort's output on HDFS. Hadoop's default is 1.").
		Between(1, math.MaxInt16).WhenUnset("dfs.replication")
)

// teraSort sorts rows into part files that are wholly sorted when read in name order.
var teraSort = mr.RegisterFunc("terasort", func(c *conf.Conf) (*mr.Job, error) {
	r := c.Reader()
	rows := mr.MapPairs(copyRows).ReadAs(mr.Tera).TotalOrder(mr.Sampling{
		Keys:      teraSampleKey.Read(r),
		Places:    teraPlacesKey.Read(r),
		SplitSize: 32 << 20, // Hadoop samples its splits, which have this size on a local disk
	})
	if teraSimpleKey.Read(r) {
		rows = rows.Partition(byPrefix)
	}
	return rows.Sort().WriteAs(mr.Tera), r.Err()
})

func copyRows(_ *mr.Task, rows iter.Seq2[[]byte, []byte], emit func([]byte, []byte)) error {
	for key, value := range rows {
		emit(key, value)
	}
	return nil
}

// byPrefix takes the keys' first three bytes to be spread evenly.
func byPrefix(key []byte, reducers int) int {
	each := int(math.Ceil(float64(1 << 24 / float32(reducers))))
	return min((int(key[0])<<16|int(key[1])<<8|int(key[2]))/each, reducers-1)
}

// Sort is the program terasort.
var Sort = driver.Program{
	Name:        "terasort",
	Description: "Sort teragen's rows.",
	Usage:       "IN... OUT",
	Help:        "The part files, one for each of mapreduce.job.reduces, are wholly sorted when read in name order.",
	Keys:        []conf.AnyKey{teraSampleKey, teraPlacesKey, teraSimpleKey, teraCopiesKey},
	Run: func(ctx context.Context, call *driver.Call) error {
		inputs, output, err := call.Paths()
		if err != nil {
			return err
		}
		copies, err := teraCopiesKey.Get(call.Conf)
		if err != nil {
			return err
		}
		if copies > 0 {
			call.Conf.Set("dfs.replication", strconv.Itoa(copies))
		}
		return call.Run(ctx, &runner.Step{Job: teraSort, Inputs: inputs, Output: output})
	},
}

// Validate is the program teravalidate.
var Validate = driver.Job("teravalidate", "Check that terasort's output is sorted, and sum its rows.", teraValidate)

// teraValidate reports the rows' checksum, and each place where they are out of order.
var teraValidate = mr.Register("teravalidate", mr.Reduce(mr.MapPairs(checkFile).ReadAs(mr.Tera), checkBorders).
	Reducers(1).Set("mapreduce.input.fileinputformat.split.minsize", strconv.Itoa(math.MaxInt))) // a split is a whole file

func checkFile(t *mr.Task, rows iter.Seq2[[]byte, []byte], emit func(string, []byte)) error {
	name := path.Base(t.Input())
	var last []byte
	var sum uint128
	for key, value := range rows {
		if last == nil {
			emit(name+":begin", key)
		} else if bytes.Compare(key, last) < 0 {
			emit("error", fmt.Appendf(nil, "misorder in %s between % x and % x", name, last, key))
		}
		sum = sum.add(uint128{lo: uint64(crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, value))})
		last = append(last[:0], key...)
	}
	if last != nil {
		emit(name+":end", last)
		emit("checksum", fmt.Appendf(nil, "%x%016x", sum.hi, sum.lo))
	}
	return nil
}

// checkBorders gets each file's first and last key, in the order of the files' names.
func checkBorders(_ *mr.Task, groups iter.Seq[*mr.Group[string, []byte]], emit func(string, []byte)) error {
	var lastBorder string
	var last []byte
	for g := range groups {
		sum := new(big.Int)
		for value := range g.Values() {
			switch g.Key {
			case "error":
				emit(g.Key, value)
			case "checksum":
				part, _ := new(big.Int).SetString(string(value), 16) // as checkFile printed it
				sum.Add(sum, part)
			default:
				if bytes.Compare(value, last) < 0 {
					emit("error", fmt.Appendf(nil, "bad key partitioning:\n  file %s key % x\n  file %s key % x", lastBorder, last,
						g.Key, value))
				}
				lastBorder, last = g.Key, append(last[:0], value...)
			}
		}
		if g.Key == "checksum" {
			emit(g.Key, sum.Append(nil, 16))
		}
	}
	return nil
}
