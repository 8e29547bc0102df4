package enc

import (
	"sync"
	"time"
)

// timeField encodes an instant and its zone. In a key the zone comes after all else, so that equal instants are
// neighbours and one group, whatever their zones.
func timeField(p *time.Time, at place) field {
	instant := field{
		encode: inverted(at, func(dst []byte) []byte { return appendUint(appendInt(dst, p.Unix()), uint64(p.Nanosecond())) }),
		decode: func(src []byte) int {
			seconds, first := readInt(src, at.flip)
			nanoseconds, second := readInt(src[first:], at.flip)
			*p = time.Unix(int64(seconds), int64(nanoseconds)).UTC()
			return first + second
		},
		size: func(src []byte) int {
			_, first := readInt(src, at.flip)
			_, second := readInt(src[first:], at.flip)
			return first + second
		},
	}
	if at.isValue {
		instant = join([]field{instant, zoneField(p)})
	} else {
		*at.zones = append(*at.zones, zoneField(p))
	}
	instant.print = func(dst []byte) []byte { return p.AppendFormat(dst, time.RFC3339Nano) }
	return instant
}

// zoneField is a zero byte for UTC, and otherwise the zone's name and offset.
func zoneField(p *time.Time) field {
	var buf []byte
	return field{
		encode: func(dst []byte) []byte {
			if p.Location() == time.UTC {
				return append(dst, 0)
			}
			_, offset := p.Zone()
			return appendInt(appendText(append(dst, 1), p.Location().String()), int64(offset))
		},
		decode: func(src []byte) int {
			if src[0] == 0 {
				return 1
			}
			name, nameSize := readText(src[1:], 0, &buf)
			offset, offsetSize := readInt(src[1+nameSize:], 0)
			*p = inZone(*p, string(name), int(offset))
			return 1 + nameSize + offsetSize
		},
	}
}

// locations holds a *time.Location by its name, and nil for a name that this machine does not know.
var locations sync.Map

// inZone keeps the offset even where the name means another zone, as "Local" may on another machine.
func inZone(t time.Time, name string, offset int) time.Time {
	known, ok := locations.Load(name)
	if !ok {
		loaded, _ := time.LoadLocation(name)
		known, _ = locations.LoadOrStore(name, loaded)
	}
	if location := known.(*time.Location); location != nil && name != "" {
		if _, has := t.In(location).Zone(); has == offset {
			return t.In(location)
		}
	}
	return t.In(time.FixedZone(name, offset))
}
