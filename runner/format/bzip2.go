package format

import (
	"io"
	"math"

	"gomr/runner/format/internal/codec"
)

// A bzip2 file can be read from any of its blocks. As in Hadoop, a split has the blocks that start in it, and the
// offset of one of its lines is the split's start plus the line's place in the text of those blocks.

// splitsBzip2 reports whether the input's format is one of Hadoop's that cut such files. The others need offsets that
// count from the file's top.
func (s *Splitter) splitsBzip2() bool {
	name := s.input.Type.Name
	return name == Text || name == KeyValue || name == CombineText
}

func (f *File) isBzip2() bool { return codec.ForFile(f.Path.Name) == codec.Bzip2 }

// canCut reports whether a reader of the lines can start in the middle of f.
func (l Lines) canCut(f *File) (bool, error) {
	if !f.isBzip2() {
		return f.IsPlainText()
	}
	content, err := f.Content()
	if err != nil {
		return false, err
	}
	head, err := io.ReadAll(io.LimitReader(content, 2))
	return !isUTF16(head) && !overlapsItself(l.Delimiter), err
}

func overlapsItself(delimiter []byte) bool {
	for n := 1; n < len(delimiter); n++ {
		if string(delimiter[:n]) == string(delimiter[len(delimiter)-n:]) {
			return true
		}
	}
	return false
}

// openBlocks returns the text of a bzip2 file from the first block at or after an offset.
func (f *File) openBlocks(start int64) (io.Reader, error) {
	if _, err := f.Seek(start, io.SeekStart); err != nil {
		return nil, err
	}
	end := f.Start + f.Length
	if end >= f.FileSize() { // also for a file that reports no size
		end = math.MaxInt64
	}
	f.blocks = codec.NewBzip2Split(f, start, end)
	f.decompressed, f.decoded = f.blocks, true
	return f.blocks, nil
}

// textBefore returns the length of the text that a bzip2 file has before a split's.
func (f *File) textBefore(s Split) (int64, error) {
	blocks := codec.NewBzip2Split(f, 0, s.Start)
	defer func() { _ = blocks.Close() }()
	for buf := make([]byte, blockSize); ; {
		_, err := blocks.Read(buf)
		if size, known := blocks.Own(); known || err != nil {
			return size, err
		}
	}
}
