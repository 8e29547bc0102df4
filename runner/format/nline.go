package format

import (
	"cmp"

	"gomr/conf"
)

var linesPerMapKey = conf.IntKey("mapreduce.input.lineinputformat.linespermap", 1,
	"The lines in a split of the nline format.").
	AtLeast(1).BuiltIn()

// nLineFormat gives each task a fixed number of lines.
type nLineFormat struct {
	Lines
	perSplit int
}

func newNLine(c *conf.Conf) (InputFormat, error) {
	r := c.Reader()
	perSplit := linesPerMapKey.Read(r)
	lines, err := NewLines(c)
	return nLineFormat{lines, perSplit}, cmp.Or(r.Err(), err)
}

// Open gives the lines that start inside the split.
func (n nLineFormat) Open(f *File) (Records, error) { return n.open(f, 1) }

// inHadoop shifts a split as Open does. Hadoop's first split is a byte shorter instead.
func (nLineFormat) inHadoop(s Split) Split {
	if s.Start == 0 {
		return s.Part(0, s.Length-1)
	}
	return s.Part(s.Start-1, s.Length)
}

func (n nLineFormat) Splits(s *Splitter) ([]Split, error) {
	if s.SampleSize > 0 {
		return s.Text()
	}
	if err := s.CheckCodecs(); err != nil {
		return nil, err
	}
	files, err := s.Files()
	var splits []Split
	for _, file := range files {
		err := s.Inspect(file, func(f *File) (err error) {
			splits, err = n.appendSplits(splits, f)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return splits, err
}

func (n nLineFormat) appendSplits(splits []Split, f *File) ([]Split, error) {
	plain, err := f.IsPlainText()
	if err != nil {
		return nil, err
	}
	if !plain {
		return nil, conf.Errorf("NLineInputFormat cannot cut a file that is compressed or UTF-16; give it plain text")
	}
	lines, err := n.open(f, 0)
	if err != nil {
		return nil, err
	}
	defer lines.Close()
	for count := 0; ; count++ {
		if _, ok := lines.Next(); !ok {
			return splits, lines.err
		}
		if count%n.perSplit != 0 {
			continue
		}
		if len(splits) == maxSplits {
			return nil, errTooManySplits
		}
		if count > 0 {
			last := &splits[len(splits)-1]
			last.Length = lines.offset - last.Start
		}
		split := f.Part(lines.offset, f.FileSize()-lines.offset)
		split.Task = len(splits) + 1
		splits = append(splits, split)
	}
}
