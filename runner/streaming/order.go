package streaming

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"gomr/conf"
	"gomr/internal/settings/variation"
	"gomr/runner/format/writable"
	"gomr/runner/internal/job/raw"
	"gomr/runner/streaming/internal/keyfield"
)

// keys says how the map output's keys are sorted and dealt to reducers.
type keys struct {
	kind      writable.Type
	aggregate bool
	order     variation.Order // of a key's values
	sort      keyfield.Fields
	partition *keyfield.Fields // nil for HashPartitioner
}

func (k *keys) read(c *conf.Conf) error {
	if !k.kind.IsBytes() && !k.signed() && k.kind != writable.Null {
		return conf.Errorf("with no mapper the keys are %s, which gomr cannot sort; pass -mapper cat to sort them as text",
			k.kind)
	}
	comparator, err := classAt(c, raw.SortClassKey, textComparator, keyFieldComparator)
	if err != nil {
		return err
	}
	if comparator == keyFieldComparator {
		if k.kind != writable.Text {
			return c.Invalid(raw.SortClassKey.Name,
				fmt.Sprintf("it needs text keys, but with no mapper they are %s; pass -mapper cat", k.kind))
		}
		k.sort, _, err = fieldsAt(c, sortOptionsKey)
		if err != nil {
			return err
		}
	}
	partitioner, err := classAt(c, partitionerKey, hashPartitioner, keyFieldPartitioner)
	if err != nil || partitioner == hashPartitioner {
		return err
	}
	k.partition = new(keyfield.Fields)
	*k.partition, _, err = fieldsAt(c, partitionOptionsKey)
	return err
}

// fieldsAt reads the sort's or the partitioner's options, and returns the words in them that mean nothing.
func fieldsAt(c *conf.Conf, key *conf.Key[string]) (f keyfield.Fields, ignored []string, err error) {
	r := c.Reader()
	separator, options := fieldSeparatorKey.Read(r), key.Read(r)
	if key == partitionOptionsKey && !partitionFieldsKey.IsDefault(c) {
		return keyfield.Leading(partitionFieldsKey.Read(r), separator), nil, r.Err()
	}
	f, ignored, _ = keyfield.Parse(options, separator) // the key has checked them
	return f, ignored, r.Err()
}

// ignoredKeyOptions returns a warning for each key-field option that has no effect, which Hadoop keeps to itself.
func ignoredKeyOptions(c *conf.Conf) (warnings []string) {
	for _, use := range []struct {
		key, classKey *conf.Key[string]
		class, remedy string
	}{
		{sortOptionsKey, raw.SortClassKey, keyFieldComparator, "-D " + raw.SortClassKey.Name + "="},
		{partitionOptionsKey, partitionerKey, keyFieldPartitioner, "-partitioner "},
	} {
		r := c.Reader() // building the job reports a failure
		if use.key.Read(r) == "" {
			continue
		}
		if use.classKey.Read(r) == "" {
			warnings = append(warnings, fmt.Sprintf("%s does nothing without %s%s", use.key, use.remedy, use.class))
		} else if _, ignored, _ := fieldsAt(c, use.key); len(ignored) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: %q is passed over, as in Hadoop; the options are -k, -n, -r and -nr",
				use.key, ignored[0]))
		}
	}
	return warnings
}

func (k *keys) signed() bool { return k.kind == writable.Int || k.kind == writable.Long }

// plain reports whether the shuffle takes keys as they are.
func (k *keys) plain() bool { return k.sort.Whole() && !k.signed() && !k.aggregate && !k.reordered() }

func (k *keys) newPartitioner(reducers int) func(encoded []byte) int {
	if k.plain() && k.partition == nil {
		return func(key []byte) int { return raw.PartitionOf(k.hash(key), reducers) }
	}
	coder := k.newCoder()
	var text []byte
	return func(encoded []byte) int {
		key := coder.decode(encoded)
		if k.partition == nil {
			return raw.PartitionOf(k.hash(key), reducers)
		}
		if k.kind != writable.Text {
			text = k.kind.AppendText(text[:0], key)
			key = text
		}
		return raw.PartitionOf(k.partition.Hash(key), reducers)
	}
}

// hash is the Writable's hashCode.
func (k *keys) hash(key []byte) int32 {
	switch {
	case k.signed():
		return int32(binary.BigEndian.Uint32(key[len(key)-4:]))
	case k.kind == writable.Null:
		return 0
	}
	return writable.HashBytes(key)
}

// A coder turns keys into the form that the shuffle sorts, and back. It serves one goroutine, and lends each result
// until its next call.
type coder struct {
	*keys
	buf, outer []byte
}

func (k *keys) newCoder() *coder { return &coder{keys: k} }

func (c *coder) encode(key []byte) []byte {
	switch {
	case c.signed():
		return c.flipSign(key)
	case c.sort.Whole():
		return key
	}
	c.buf = c.sort.Encode(c.buf[:0], key)
	return c.buf
}

// encodeWith is encode for -reducer aggregate, whose keys are followed by a zero byte and a member.
func (c *coder) encodeWith(key, member []byte) []byte {
	c.outer = append(append(raw.AppendEscaped(c.outer[:0], c.encode(key)), 0), member...)
	return c.outer
}

func aggregateGroupLen(encoded []byte) int { return bytes.IndexByte(encoded, 0) + 1 }

func (c *coder) decode(encoded []byte) []byte {
	if c.reordered() {
		encoded = c.withoutRank(encoded)
	}
	if c.signed() {
		return c.flipSign(encoded)
	}
	if c.aggregate {
		c.outer = raw.AppendUnescaped(c.outer[:0], encoded[:aggregateGroupLen(encoded)-1])
		encoded = c.outer
	}
	return c.sort.Decode(encoded)
}

func (c *coder) flipSign(number []byte) []byte {
	c.buf = append(c.buf[:0], number...)
	c.buf[0] ^= 0x80
	return c.buf
}
