package pb

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// every has each kind of field. everySchema is the same for the protobuf module, which packs the numbers.
type every struct {
	Small    int32   `pb:"1"`
	Bits     uint32  `pb:"2"`
	Large    int64   `pb:"3"`
	Signed   int32   `pb:"4,zigzag"`
	Fixed32  int32   `pb:"5,fixed"`
	Fixed64  int64   `pb:"6,fixed"`
	Flag     bool    `pb:"7"`
	Share    float32 `pb:"8"`
	Text     string  `pb:"9"`
	Bytes    []byte  `pb:"10"`
	Inner    inner   `pb:"11"`
	Optional *inner  `pb:"12"`
	Inners   []inner `pb:"13"`
	Numbers  []int64 `pb:"2000,zigzag"`
}

type inner struct {
	Text string `pb:"1,omitempty"`
}

const everySchema = `name: "every.proto"
message_type { name: "Every"
	field { name: "small" number: 1 type: TYPE_INT32 }
	field { name: "bits" number: 2 type: TYPE_UINT32 }
	field { name: "large" number: 3 type: TYPE_INT64 }
	field { name: "signed" number: 4 type: TYPE_SINT32 }
	field { name: "fixed32" number: 5 type: TYPE_SFIXED32 }
	field { name: "fixed64" number: 6 type: TYPE_SFIXED64 }
	field { name: "flag" number: 7 type: TYPE_BOOL }
	field { name: "share" number: 8 type: TYPE_FLOAT }
	field { name: "text" number: 9 type: TYPE_STRING }
	field { name: "bytes" number: 10 type: TYPE_BYTES }
	field { name: "inner" number: 11 type_name: "Inner" }
	field { name: "optional" number: 12 type_name: "Inner" }
	field { name: "inners" number: 13 type_name: "Inner" label: LABEL_REPEATED }
	field { name: "numbers" number: 2000 type: TYPE_SINT64 label: LABEL_REPEATED options { packed: true } }
}
message_type { name: "Inner" field { name: "text" number: 1 type: TYPE_STRING } }`

func referee(t *testing.T) *dynamicpb.Message {
	var declared descriptorpb.FileDescriptorProto
	if err := prototext.Unmarshal([]byte(everySchema), &declared); err != nil {
		t.Fatal(err)
	}
	file, err := protodesc.NewFile(&declared, nil)
	if err != nil {
		t.Fatal(err)
	}
	return dynamicpb.NewMessage(file.Messages().Get(0))
}

func TestTheProtobufModuleAgrees(t *testing.T) {
	theirs := referee(t)
	get := func(name protoreflect.Name) protoreflect.Value {
		return theirs.Get(theirs.Descriptor().Fields().ByName(name))
	}
	agrees := func(ours every) {
		if err := proto.Unmarshal(Encode(ours), theirs); err != nil || len(theirs.GetUnknown()) > 0 {
			t.Fatalf("the module reads %v, %v", theirs, err)
		}
		seen := ours
		seen.Small, seen.Bits = int32(get("small").Int()), uint32(get("bits").Uint())
		seen.Large, seen.Signed = get("large").Int(), int32(get("signed").Int())
		seen.Fixed32, seen.Fixed64 = int32(get("fixed32").Int()), get("fixed64").Int()
		seen.Flag, seen.Share = get("flag").Bool(), float32(get("share").Float())
		seen.Text, seen.Bytes = get("text").String(), get("bytes").Bytes()

		encoded, _ := proto.Marshal(theirs)
		back, err := Decode[every](encoded)
		diff := cmp.Diff(ours, seen, cmpopts.EquateEmpty()) + cmp.Diff(ours, back, cmpopts.EquateEmpty())
		if err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
	agrees(every{Small: -1, Signed: math.MinInt32, Fixed32: -1, Large: math.MinInt64, Optional: &inner{}})
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		agrees(randomEvery(random))
	}
}

func randomEvery(random *rand.Rand) every {
	number := func() int64 { return int64(random.Uint64()) >> random.IntN(64) }
	text := func() string { return strings.Repeat("é", random.IntN(100)) }
	m := every{
		Small: int32(number()), Bits: uint32(number()), Large: number(), Signed: int32(number()),
		Fixed32: int32(number()), Fixed64: number(), Flag: random.IntN(2) == 0, Share: random.Float32(),
		Text: text(), Bytes: []byte(text()), Inner: inner{text()},
	}
	for range random.IntN(4) {
		m.Optional = &inner{text()}
		m.Inners = append(m.Inners, inner{text()})
		m.Numbers = append(m.Numbers, number())
	}
	return m
}

func TestWhatIsLeftOut(t *testing.T) {
	type message struct {
		Always   int32  `pb:"1"`
		Omitted  int32  `pb:"2,omitempty"`
		Bytes    []byte `pb:"3,omitempty"`
		Optional *Empty `pb:"4"`
	}
	for want, m := range map[string]message{
		"\x08\x00":                         {},
		"\x08\x00\x10\x01\x1a\x00\x22\x00": {Omitted: 1, Bytes: []byte{}, Optional: &Empty{}},
	} {
		back, err := Decode[message](Encode(m))
		if got := string(Encode(m)); got != want || err != nil || !reflect.DeepEqual(back, m) {
			t.Errorf("%+v is written as %q, and read as %+v, %v", m, got, back, err)
		}
	}
}

func TestUnknownFieldsArePassedOn(t *testing.T) {
	type relayed struct {
		Large   int64 `pb:"3"`
		Unknown Unknown
	}
	sent := randomEvery(rand.New(rand.NewPCG(3, 4)))
	between, err := Decode[relayed](Encode(sent))
	if err != nil || between.Large != sent.Large {
		t.Fatalf("got %+v, %v", between, err)
	}
	got, err := Decode[every](Encode(between))
	if diff := cmp.Diff(sent, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestDelimited(t *testing.T) {
	stream := AppendDelimited(AppendDelimited(nil, inner{"first"}), inner{"second"})
	first, rest, err := CutDelimited[inner](stream)
	if err != nil || first.Text != "first" {
		t.Errorf("the first is %v, %v", first, err)
	}
	read := func(b []byte) (inner, error) { return ReadDelimited[inner](bufio.NewReader(bytes.NewReader(b))) }
	if second, err := read(rest); err != nil || second.Text != "second" {
		t.Errorf("the second is %v, %v", second, err)
	}
	if _, err := read(rest[:4]); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("reading half a message gives %v", err)
	}
	if _, _, err := CutDelimited[inner](rest[:4]); !errors.Is(err, ErrMalformed) {
		t.Errorf("cutting half a message gives %v", err)
	}
	if _, err := read([]byte("\xff\xff\xff\xff\x0f")); err == nil || !strings.Contains(err.Error(), "not of this") {
		t.Errorf("a size of 4 GB gives %v", err)
	}
}

func TestAWrongDeclarationPanics(t *testing.T) {
	for want, declared := range map[string]reflect.Type{
		"no field number": reflect.TypeFor[struct{ A int32 }](),
		"no option": reflect.TypeFor[struct {
			A int32 `pb:"1,signed"`
		}](),
		"cannot hold int": reflect.TypeFor[struct {
			A int `pb:"1"`
		}](),
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got, _ := recover().(string); !strings.Contains(got, want) {
					t.Errorf("the panic is %q", got)
				}
			}()
			layoutOf(declared)
		})
	}
}

// FuzzMessage wants any bytes refused, or read as a message that survives another round.
func FuzzMessage(f *testing.F) {
	f.Add(Encode(randomEvery(rand.New(rand.NewPCG(5, 6)))))
	f.Add([]byte("\x82\x7d\x02\x01\x80")) // packed numbers, of which the last is cut short
	f.Add([]byte("\x0a\x01x\x48\x01"))    // fields of the wrong kinds
	f.Fuzz(func(t *testing.T, b []byte) {
		m, err := Decode[every](b)
		if err != nil {
			return
		}
		again, err := Decode[every](Encode(m))
		if diff := cmp.Diff(m, again, cmpopts.EquateEmpty(), cmpopts.EquateNaNs()); err != nil || diff != "" {
			t.Error(err, diff)
		}
	})
}

func BenchmarkPacketHeader(b *testing.B) {
	type header struct {
		Offset int64 `pb:"1,fixed"`
		Number int64 `pb:"2,fixed"`
		Last   bool  `pb:"3"`
		Size   int32 `pb:"4,fixed"`
	}
	for b.Loop() {
		if _, err := Decode[header](Encode(header{Offset: 1 << 20, Number: 8, Size: 1 << 16})); err != nil {
			b.Fatal(err)
		}
	}
}
