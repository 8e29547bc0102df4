package seqfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
)

const (
	// maxRecord leaves room in a length field for a value that grows when it is compressed.
	maxRecord = math.MaxInt32 / 2
	// refused stands for the length of a record that Append could not take.
	refused = math.MaxUint32
	// lengthsSize is that of the lengths of a record and of its key, which come first.
	lengthsSize = 8
)

var errRefused = errors.New("a record is too large for a SequenceFile, or not of its types")

func (o *Options) check(key, value []byte) error {
	if size := len(key) + len(value); size > maxRecord {
		return fmt.Errorf("a record of %d bytes is too large for a SequenceFile", size)
	}
	return cmp.Or(o.Key.Check(key), o.Value.Check(value))
}

// MaxSize is the most bytes that Append adds for a record.
func MaxSize(key, value []byte) int {
	return lengthsSize + 2*binary.MaxVarintLen32 + len(key) + len(value)
}

// Append prepares a record for Writer.WriteAppended, which reports a bad one.
func (o *Options) Append(dst, key, value []byte) []byte {
	if o.check(key, value) != nil {
		return binary.BigEndian.AppendUint32(dst, refused)
	}
	return o.appendChecked(dst, key, value)
}

func (o *Options) appendChecked(dst, key, value []byte) []byte {
	start := len(dst)
	dst = o.Key.Append(binary.BigEndian.AppendUint64(dst, 0), key)
	keySize := len(dst) - start - lengthsSize
	dst = o.Value.Append(dst, value)
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-lengthsSize))
	binary.BigEndian.PutUint32(dst[start+4:], uint32(keySize))
	return dst
}

// cutRecord returns the serialized key and value of the first of some prepared records.
func cutRecord(records []byte) (key, value, rest []byte) {
	size, keySize := binary.BigEndian.Uint32(records), binary.BigEndian.Uint32(records[4:])
	record := records[lengthsSize:]
	return record[:keySize], record[keySize:size], record[size:]
}
