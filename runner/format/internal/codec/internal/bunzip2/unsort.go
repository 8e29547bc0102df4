package bunzip2

// Inverting the Burrows-Wheeler transform is a walk along links, each step of which misses the cache. So the walk is
// cut wherever it meets one of some evenly spread entries, and several of the parts are walked side by side.
const (
	lanes   = 8
	cutBits = 12 // one entry in 4,096 starts a part
)

// A walker keeps its memory from one block to the next.
type walker struct {
	texts [lanes][]byte // what each lane has read
	parts []part        // by their first entry, less its low bits
}

// A part is texts[lane][from:to], and is followed by parts[next].
type part struct{ lane, from, to, next int }

// unsort fills block from links, whose low bytes are the sorted block.
func (w *walker) unsort(block []byte, links []uint32, origin uint32) {
	link(links)
	w.walk(links, origin%(1<<cutBits))
	// In a block that repeats itself, the walk comes round to its start.
	for p := w.parts[origin>>cutBits]; len(block) > 0; p = w.parts[p.next] {
		block = block[copy(block, w.texts[p.lane][p.from:p.to]):]
	}
}

// link adds to each entry the index of the next byte's.
func link(links []uint32) {
	var next [256]uint32
	for _, link := range links {
		next[byte(link)]++
	}
	var total uint32
	for b, count := range &next {
		next[b], total = total, total+count
	}
	for i := range links {
		b := byte(links[i])
		links[next[b]] |= uint32(i) << 8
		next[b]++
	}
}

// walk reads every part. One starts after each entry whose low bits are those of first.
func (w *walker) walk(links []uint32, first uint32) {
	var (
		entry [lanes]uint32 // that each lane has come to
		in    [lanes]int    // the part that it is in, or -1
		busy  int
	)
	w.parts = w.parts[:0]
	start := func(lane int) {
		in[lane] = -1
		if at := len(w.parts)<<cutBits + int(first); at < len(links) {
			entry[lane], in[lane] = links[at], len(w.parts)
			w.parts = append(w.parts, part{lane: lane, from: len(w.texts[lane])})
			busy++
		}
	}
	for lane := range lanes {
		w.texts[lane] = w.texts[lane][:0]
		start(lane)
	}
	for busy > 0 {
		for lane := range lanes {
			if in[lane] < 0 {
				continue
			}
			at := entry[lane] >> 8
			entry[lane] = links[at]
			w.texts[lane] = append(w.texts[lane], byte(entry[lane]))
			if at%(1<<cutBits) == first {
				p := &w.parts[in[lane]]
				p.to, p.next = len(w.texts[lane]), int(at>>cutBits)
				busy--
				start(lane)
			}
		}
	}
}
