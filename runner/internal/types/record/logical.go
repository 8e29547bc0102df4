package record

import (
	"encoding/hex"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// These give the logical types that Parquet and Avro share their meaning.

// AppendDecimal appends the number that a big-endian two's complement stands for, with scale digits after its point.
func AppendDecimal(dst, unscaled []byte, scale int) []byte {
	if len(unscaled) <= 8 {
		var n int64
		for i, b := range unscaled {
			n = n<<8 | int64(b)
			if i == 0 {
				n = int64(int8(b))
			}
		}
		return AppendScaled(dst, n, scale)
	}
	n := new(big.Int).SetBytes(unscaled)
	if unscaled[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(unscaled))))
	}
	return withPoint(dst, n.Append(nil, 10), scale)
}

// AppendScaled is AppendDecimal for an integer.
func AppendScaled(dst []byte, unscaled int64, scale int) []byte {
	return withPoint(dst, strconv.AppendInt(make([]byte, 0, 20), unscaled, 10), scale)
}

// MaxScale bounds the scale that a file's schema may give a decimal.
const MaxScale = 1000

func withPoint(dst, digits []byte, scale int) []byte {
	if digits[0] == '-' {
		dst, digits = append(dst, '-'), digits[1:]
	}
	whole := len(digits) - scale
	switch {
	case scale <= 0:
		return append(dst, digits...)
	case whole > 0:
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	}
	return append(append(append(dst, "0."...), strings.Repeat("0", -whole)...), digits...)
}

// SinceEpoch returns the time that lies so many units after the start of 1970.
func SinceEpoch(count int64, unit time.Duration) time.Time {
	if unit >= time.Second {
		return time.Unix(count*int64(unit/time.Second), 0).UTC()
	}
	perSecond := int64(time.Second / unit)
	return time.Unix(count/perSecond, count%perSecond*int64(unit)).UTC()
}

// AppendClock appends the time of day that lies so many units after midnight.
func AppendClock(dst []byte, count int64, unit time.Duration) []byte {
	return SinceEpoch(count, unit).AppendFormat(dst, "15:04:05.999999999")
}

// AppendUUID appends sixteen bytes in their usual groups.
func AppendUUID(dst, id []byte) []byte {
	for i := range id {
		if i == 4 || i == 6 || i == 8 || i == 10 {
			dst = append(dst, '-')
		}
		dst = hex.AppendEncode(dst, id[i:i+1])
	}
	return dst
}
