// Package jobs holds gomr's built-in programs. They use the public API alone, so each is a model for a job of
// your own.
package jobs

import (
	"gomr/driver"
	"gomr/jobs/tera"
)

// Programs returns the built-in programs.
func Programs() []driver.Program {
	return []driver.Program{
		example(driver.Job("wordcount", "Count the words in the input files.", WordCount)),
		saltedWordCountProgram,
		yearTempProgram,
		example(grepProgram),
		example(sortProgram),
		joinProgram,
		example(piProgram),
		example(tera.Gen),
		example(tera.Sort),
		example(tera.Validate),
	}
}

func example(p driver.Program) driver.Program {
	p.HadoopExample = true
	return p
}
