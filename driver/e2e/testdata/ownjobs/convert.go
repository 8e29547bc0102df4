package main

import (
	"iter"
	"time"

	"gomr/runner/mr"
)

type order struct {
	ID     int64          `json:"id"`
	Note   *string        `json:"note"`
	At     time.Time      `json:"at"`
	Tags   []string       `json:"tags"`
	Counts map[string]int `json:"counts"`
	Home   *struct {
		X float64 `json:"x"`
	} `json:"home"`
}

// convert copies JSON Lines to Parquet.
var convert = mr.Register("convert",
	mr.MapRecords(func(_ *mr.Task, orders iter.Seq[order], emit func(mr.Null, order)) error {
		for o := range orders {
			emit(mr.Null{}, o)
		}
		return nil
	}).ReadAs(mr.JSONLines).Only().WriteAs(mr.Parquet))
