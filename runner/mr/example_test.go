package mr_test

import (
	"context"
	"fmt"
	"iter"
	"log"

	"gomr/runner/mr"
	"gomr/runner/mrtest"
)

func words(_ *mr.Task, lines iter.Seq[[]byte], emit func([]byte, int64)) error {
	for line := range lines {
		for word := range mr.Words(line) {
			emit(word, 1)
		}
	}
	return nil
}

func show(c mrtest.Case) {
	result, err := c.Run(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(result.Output)
}

var wordCount = mr.Register("wordcount", mr.Map(words).Fold(mr.Sum))

func Example() {
	show(mrtest.Case{Job: wordCount, Inputs: []string{"to be or\nnot to be\n"}})
	// Output:
	// be	2
	// not	1
	// or	1
	// to	2
}

type Score struct {
	Team   string `mr:"group"`
	Points int    `mr:"desc"`
}

func scores(_ *mr.Task, lines iter.Seq[[]byte], emit func(Score, string)) error {
	for line := range lines {
		var score Score
		var player string
		if _, err := fmt.Sscan(string(line), &score.Team, &player, &score.Points); err != nil {
			return mr.Permanent(err)
		}
		emit(score, player)
	}
	return nil
}

func best(_ *mr.Task, teams iter.Seq[*mr.Group[Score, string]], emit func(Score, string)) error {
	for team := range teams {
		for score, player := range team.All() {
			emit(score, player)
			break
		}
	}
	return nil
}

var bestPlayers = mr.Register("best", mr.Reduce(mr.Map(scores), best))

// The key's type declares a secondary sort.
func ExampleReduce() {
	show(mrtest.Case{Job: bestPlayers, Inputs: []string{"red ann 9\nblue bo 4\nred cy 12\n"}})
	// Output:
	// blue	4	bo
	// red	12	cy
}

func total(_ *mr.Task, words iter.Seq[*mr.Group[[]byte, int64]], emit func([]byte, int64)) error {
	for word := range words {
		var sum int64
		for count := range word.Values() {
			sum += count
		}
		emit(word.Key, sum)
	}
	return nil
}

var combinedCount = mr.Register("combinedcount", mr.Reduce(mr.Map(words).Combine(total), total))

// A combiner is a reduce function that emits the mapper's types.
func ExampleMapping_Combine() {
	show(mrtest.Case{Job: combinedCount, Inputs: []string{"b a b\n"}})
	// Output:
	// a	1
	// b	2
}

func byName(_ *mr.Task, pairs iter.Seq2[string, string], emit func(string, string)) error {
	for name, fact := range pairs {
		emit(name, fact)
	}
	return nil
}

func byCity(_ *mr.Task, people iter.Seq[*mr.JoinGroup[string, string, string]], emit func(string, string)) error {
	for person := range people {
		for purchase := range person.Right() {
			for city := range person.Left() {
				emit(city, purchase)
			}
		}
	}
	return nil
}

var purchases = mr.Register("purchases", mr.Join(mr.MapPairs(byName), mr.MapPairs(byName), byCity))

func ExampleJoin() {
	show(mrtest.Case{Job: purchases, Inputs: []string{"ann\tOslo\nbo\tRome\n", "ann\ttea\ncy\tjam\nann\tink\n"}})
	// Output:
	// Oslo	tea
	// Oslo	ink
}

var sortedCount = mr.Register("sortedcount", mr.Map(words).TotalOrder(mr.Sampling{}).Fold(mr.Sum).Reducers(3))

func ExampleMapping_TotalOrder() {
	show(mrtest.Case{Job: sortedCount, Inputs: []string{"d b a c b\n"}})
	// Output:
	// a	1
	// b	2
	// c	1
	// d	1
}

var (
	spread, merge       = mr.Salt(mr.Map(words), sum, sum)
	spreadJob, mergeJob = mr.Register("spread", spread), mr.Register("merge", merge)
)

func ExampleSalt() {
	show(mrtest.Case{Job: spreadJob, Then: []*mr.Named{mergeJob}, Inputs: []string{"a a a a 1_a a a a\n"}})
	// Output:
	// 1_a	1
	// a	7
}
