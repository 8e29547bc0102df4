package bunzip2

import (
	"errors"
	"slices"
)

const (
	maxTables = 6
	groupSize = 50 // symbols in a row that share a table
)

var errDamaged = errors.New("a block is damaged")

// blockDecoder undoes all of a block's stages but the first run-length coding.
type blockDecoder struct {
	in        bitReader
	alphabet  [256]byte // the bytes in use, the most recent first
	tables    [maxTables]huffman
	selectors []uint8  // the table of each group
	links     []uint32 // the low byte is the sorted block, and the rest leads to the next byte's entry
	walker    walker
}

// decode reads the block that follows a block's mark and checksum, and returns it in buf.
func (d *blockDecoder) decode(buf []byte) ([]byte, error) {
	randomised := d.in.take(1) == 1
	origin := d.in.take(24)
	used := d.readAlphabet()
	if used == 0 || !d.readTables(used+2) || !d.readSymbols(used+1) || int(origin) >= len(d.links) {
		return buf[:0], errDamaged
	}
	block := slices.Grow(buf[:0], len(d.links))[:len(d.links)]
	d.walker.unsort(block, d.links, origin)
	if randomised {
		derandomise(block)
	}
	return block, nil
}

func (d *blockDecoder) readAlphabet() (used int) {
	rows := d.in.take(16)
	for row := range 16 {
		if rows&(0x8000>>row) == 0 {
			continue
		}
		columns := d.in.take(16)
		for column := range 16 {
			if columns&(0x8000>>column) != 0 {
				d.alphabet[used] = byte(16*row + column)
				used++
			}
		}
	}
	return used
}

func moveToFront(list []byte, i int) byte {
	b := list[i]
	copy(list[1:i+1], list)
	list[0] = b
	return b
}

func (d *blockDecoder) readTables(symbols int) bool {
	tables := int(d.in.take(3))
	if tables < 2 || tables > maxTables {
		return false
	}
	recent := [maxTables]uint8{0, 1, 2, 3, 4, 5}
	d.selectors = d.selectors[:0]
	for range d.in.take(15) {
		i := 0
		for d.in.take(1) == 1 {
			i++
			if i == tables {
				return false
			}
		}
		d.selectors = append(d.selectors, moveToFront(recent[:], i))
	}
	var lengths [maxSymbols]uint8
	for t := range tables {
		length := int(d.in.take(5))
		for s := range symbols {
			for {
				if length < 1 || length > maxCodeLen {
					return false
				}
				if d.in.take(1) == 0 {
					break
				}
				length += 1 - 2*int(d.in.take(1))
			}
			lengths[s] = uint8(length)
		}
		if !d.tables[t].init(lengths[:symbols]) {
			return false
		}
	}
	return true
}

// readSymbols fills links with the sorted block. Symbols 0 and 1 are the digits of a number of
// repeats of the last byte; the others up to last pick a byte by how recently it was seen.
func (d *blockDecoder) readSymbols(last int) bool {
	d.links = d.links[:0]
	repeats, digit := 0, 0
	for _, selector := range d.selectors {
		table := &d.tables[selector]
		for range groupSize {
			symbol := table.decode(&d.in)
			if symbol < 0 || len(d.links)+repeats > maxBlock {
				return false
			}
			if symbol <= 1 {
				repeats += (symbol + 1) << digit
				digit++
				continue
			}
			for digit = 0; repeats > 0; repeats-- {
				d.links = append(d.links, uint32(d.alphabet[0]))
			}
			if symbol == last {
				return true
			}
			d.links = append(d.links, uint32(moveToFront(d.alphabet[:], symbol-1)))
		}
	}
	return false
}
