package format

import (
	"math"

	"gomr/conf"
	"gomr/runner/fs"
)

// combineTextFormat cuts and groups files as Hadoop's CombineFileInputFormat does on one node.
type combineTextFormat struct{ Lines }

func newCombineText(c *conf.Conf) (InputFormat, error) {
	lines, err := delimitedLines(c)
	return combineTextFormat{lines}, err
}

func (c combineTextFormat) Splits(s *Splitter) ([]Split, error) {
	if s.MaxSize == 0 { // no limit, to this format alone
		s.MaxSize = math.MaxInt64
	}
	if !s.Exact { // the engine packs small files anyway
		return c.Lines.Splits(s)
	}
	if err := s.CheckCodecs(); err != nil {
		return nil, err
	}
	files, err := s.Files()
	if err != nil {
		return nil, err
	}
	s.MaxSize = min(s.MaxSize, s.sizeForCount(files))
	var pieces []Split
	for _, file := range files {
		pieces, err = c.appendPieces(pieces, s, file)
		if err != nil {
			return nil, err
		}
	}
	return groupPieces(pieces, s.MaxSize), nil
}

// appendPieces cuts each block into pieces of at most the split size, and halves a rest that is under twice that.
// To this rule, a local file is one block.
func (c combineTextFormat) appendPieces(pieces []Split, s *Splitter, file fs.Entry) ([]Split, error) {
	size, block, whole := max(s.MaxSize, 1), file.BlockSize, s.All(file)
	if file.Path.IsLocal() {
		block = file.Size
	}
	if file.Size <= min(size, block) {
		return append(pieces, whole), nil
	}
	if can, err := s.canCut(file, c.canCut); err != nil || !can {
		return append(pieces, whole), err
	}
	if int64(len(pieces))+file.Size/min(size, block) > maxSplits {
		return nil, errTooManySplits
	}
	for start := int64(0); start < file.Size; {
		length := min(block-start%block, file.Size-start)
		if length > size {
			length = min(length/2, size)
		}
		pieces = append(pieces, whole.Part(start, length))
		start += length
	}
	return pieces, nil
}

// groupPieces closes a task once it has size bytes. The last task gets all that is left, and the empty files, since
// those are on no node.
func groupPieces(pieces []Split, size int64) []Split {
	var grouped []Split
	task, open, sum := 1, 0, int64(0) // the task that is being filled starts at pieces[open]
	for i, piece := range pieces {
		sum += piece.Length
		if sum < size || size < 0 {
			continue
		}
		for j := open; j <= i; j++ {
			if pieces[j].Length > 0 {
				pieces[j].Task = task
				grouped = append(grouped, pieces[j])
			}
		}
		task, open, sum = task+1, i+1, 0
	}
	for _, piece := range pieces {
		if piece.Task == 0 {
			piece.Task = task
			grouped = append(grouped, piece)
		}
	}
	return grouped
}
