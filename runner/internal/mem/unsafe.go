package mem

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

// smallestPage divides the page size of every system, so a load that does not cross a multiple of it cannot fault.
const smallestPage = 4096

// masks[n] keeps the first n bytes of a 16-byte load.
var masks = func() (m [17]struct{ lo, hi uint64 }) {
	for n := range m {
		m[n].lo = 1<<(8*n) - 1
		m[n].hi = 1<<(8*max(n-8, 0)) - 1
	}
	return m
}()

// Load16 returns the first 16 bytes of b as two little-endian words, padded with zeros.
func Load16(b []byte) (lo, hi uint64) {
	if CanOverread(b, 16) {
		return Overread16(b, min(len(b), 16))
	}
	var padded [16]byte
	copy(padded[:], b)
	return binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])
}

// Load8 is Load16 for one word. It is small enough to be inlined.
func Load8(b []byte) uint64 {
	if len(b) >= 8 {
		return binary.LittleEndian.Uint64(b)
	}
	return loadShort(b)
}

//go:noinline
func loadShort(b []byte) uint64 {
	lo, _ := Load16(b)
	return lo
}

// CanOverread reports whether n bytes from b's start can be read, however short it is.
func CanOverread(b []byte, n uintptr) bool {
	return !checked && len(b) > 0 && uintptr(unsafe.Pointer(unsafe.SliceData(b)))%smallestPage <= smallestPage-n
}

// Overread16 is Load16 for the first n bytes of a b that can be overread to 16. It is small enough to be inlined.
//
// It reads past the end of a short b and masks the excess, since a branch on a key's length is mispredicted
// about as often as not.
func Overread16(b []byte, n int) (lo, hi uint64) {
	all, mask := (*[16]byte)(unsafe.Pointer(unsafe.SliceData(b))), &masks[n]
	return binary.LittleEndian.Uint64(all[:]) & mask.lo, binary.LittleEndian.Uint64(all[8:]) & mask.hi
}

// Overread8 returns the eight bytes from the start of a b that can be overread so far, as a little-endian word.
func Overread8(b []byte) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Pointer(unsafe.SliceData(b)))[:])
}

// Append is append(dst, b...) that may overwrite more of dst's spare room. It copies a short b in two moves, where a
// call would branch on the length.
func Append(dst, b []byte) []byte {
	from := unsafe.Pointer(unsafe.SliceData(b))
	if checked || uint(len(b)-1) >= 32 || cap(dst)-len(dst) < 32 || uintptr(from)%smallestPage > smallestPage-32 {
		return append(dst, b...)
	}
	to, all := (*[2][16]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(dst)), len(dst))), (*[2][16]byte)(from)
	to[0], to[1] = all[0], all[1]
	return dst[:len(dst)+len(b)]
}

// SizeOf is the number of bytes that one T takes in an array.
func SizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// cast views page-aligned memory as n values of a type that holds no pointers.
func cast[T any](b []byte, n int) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), n)
}

// An Address is good for Prefetch and nothing else.
type Address uintptr

// AddressOf returns where p points.
func AddressOf[T any](p *T) Address { return Address(unsafe.Pointer(p)) }

// Bytes views a string's memory, which must not be changed.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// String views b as a string, which must not be kept.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// View is Bytes for code that takes slices too.
func View[T string | []byte](text T) []byte {
	return Bytes(*(*string)(unsafe.Pointer(&text))) // a slice's header starts as a string's does
}

// SameBits reports whether two values that hold no pointers are the same in memory, padding included.
func SameBits[T any](a, b *T) bool {
	if unsafe.Sizeof(*a) == 8 { // spares the usual size a call
		return *(*[8]byte)(unsafe.Pointer(a)) == *(*[8]byte)(unsafe.Pointer(b))
	}
	return unsafe.String((*byte)(unsafe.Pointer(a)), unsafe.Sizeof(*a)) == unsafe.String((*byte)(unsafe.Pointer(b)),
		unsafe.Sizeof(*b))
}

// Assign is *to = *from for a T that holds no pointers. A function stores a large operand or result word by word, and
// the wider loads of a plain assignment would wait until those stores are done.
func Assign[T any](to, from *T) {
	const word, inRegisters = 8, 10
	size := unsafe.Sizeof(*to)
	if size <= 2*word || size > inRegisters*word || unsafe.Alignof(*to) != word {
		*to = *from
		return
	}
	for at := uintptr(0); at < size; at += word {
		*(*uint64)(unsafe.Add(unsafe.Pointer(to), at)) = *(*uint64)(unsafe.Add(unsafe.Pointer(from), at))
	}
}

// SameFunc reports whether two function values are one, with the same captured variables.
func SameFunc[In, Out any](a, b func(In) Out) bool {
	return *(*unsafe.Pointer)(unsafe.Pointer(&a)) == *(*unsafe.Pointer)(unsafe.Pointer(&b))
}

// A Pointer is the address of a variable whose type its user knows from reflection. The garbage collector follows it.
type Pointer struct{ p unsafe.Pointer }

// PointerTo returns p as a Pointer.
func PointerTo[T any](p *T) Pointer { return Pointer{unsafe.Pointer(p)} }

// As returns the variable at p, which must be laid out as a T is.
func As[T any](p Pointer) *T { return (*T)(p.p) }

// Add returns the address of a field or an element. It must lie inside the same variable.
func (p Pointer) Add(offset uintptr) Pointer { return Pointer{unsafe.Add(p.p, offset)} }

// IsNil reports whether p points to nothing.
func (p Pointer) IsNil() bool { return p.p == nil }

// Bytes views the array of n bytes at p.
func (p Pointer) Bytes(n int) []byte { return unsafe.Slice((*byte)(p.p), n) }

// SliceAt views the array of n values at p, which must be laid out as a T is.
func SliceAt[T any](p Pointer, n int) []T { return unsafe.Slice((*T)(p.p), n) }

// Value returns the variable of type t at p.
func (p Pointer) Value(t reflect.Type) reflect.Value { return reflect.NewAt(t, p.p).Elem() }

// A Slice is laid out as a slice of any type is.
type Slice struct {
	Data     Pointer
	Len, Cap int
}

// NewArray allocates the n elements of a slice of the given type.
func NewArray(slice reflect.Type, n int) Pointer {
	return Pointer{reflect.MakeSlice(slice, n, n).UnsafePointer()}
}
