//go:build integration

package pb

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"gomr/internal/hadooptest"
)

// TestMessagesMatchHadoop compares each tagged struct, enumeration and Method in the source with the descriptors that
// were compiled into Hadoop's jars.
func TestMessagesMatchHadoop(t *testing.T) {
	hadoop, checked := readSchema(t), 0
	for _, file := range filesWithMessages(t) {
		ast.Inspect(file, func(node ast.Node) bool {
			var name string
			var err error
			switch spec := node.(type) {
			case *ast.TypeSpec:
				if fields, ok := spec.Type.(*ast.StructType); ok && isTagged(fields) {
					name, err = spec.Name.Name, hadoop.checkMessage(spec.Name.Name, fields)
				}
			case *ast.ValueSpec:
				if spec.Type != nil && len(spec.Values) == 1 {
					name, err = spec.Names[0].Name, hadoop.checkConstant(spec)
				}
			}
			if name != "" {
				checked++
			}
			if err != nil {
				t.Errorf("%s.%s: %v", file.Name, name, err)
			}
			return true
		})
	}
	if checked < 100 {
		t.Errorf("only %d declarations were found", checked)
	}
}

func filesWithMessages(t *testing.T) (files []*ast.File) {
	err := filepath.WalkDir("../../..", func(name string, _ os.DirEntry, err error) error {
		if err != nil || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		text, err := os.ReadFile(name)
		if err != nil || !strings.Contains(string(text), "`pb:") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, 0)
		if err == nil && file.Name.Name != "pb" {
			files = append(files, file)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func tagOf(field *ast.Field) string {
	if field.Tag == nil {
		return ""
	}
	return reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("pb")
}

func isTagged(s *ast.StructType) bool {
	return slices.ContainsFunc(s.Fields.List, func(field *ast.Field) bool { return tagOf(field) != "" })
}

// plain reduces a name to what its spellings in Go and in a .proto file share.
func plain(name string) string {
	name = name[strings.LastIndexByte(name, '.')+1:]
	return strings.ToLower(strings.ReplaceAll(strings.TrimSuffix(name, "Proto"), "_", ""))
}

// A schema has Hadoop's declarations by their plain names, which a few of them share.
type schema struct {
	messages map[string][]*descriptorpb.DescriptorProto
	values   map[string][]*descriptorpb.EnumValueDescriptorProto // by their enumeration
	methods  map[string][]*descriptorpb.MethodDescriptorProto    // by their exact names
}

func readSchema(t *testing.T) schema {
	lib := filepath.Join(hadooptest.Home(t), "share/hadoop/common/lib")
	args := []string{"-cp", lib + "/*", "testdata/Descriptors.java"}
	for _, module := range []string{"common", "hdfs-client", "yarn-api", "mapreduce-client-common"} {
		jars, _ := filepath.Glob(fmt.Sprintf("%s/hadoop-%s-[0-9]*.jar", lib, module))
		args = append(args, jars...)
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal([]byte(hadooptest.Output(t, exec.Command("java", args...))), &set); err != nil {
		t.Fatal(err)
	}
	s := schema{
		messages: map[string][]*descriptorpb.DescriptorProto{},
		values:   map[string][]*descriptorpb.EnumValueDescriptorProto{},
		methods:  map[string][]*descriptorpb.MethodDescriptorProto{},
	}
	for _, file := range set.File {
		s.add(file.MessageType, file.EnumType)
		for _, service := range file.Service {
			for _, method := range service.Method {
				s.methods[method.GetName()] = append(s.methods[method.GetName()], method)
			}
		}
	}
	return s
}

func (s schema) add(messages []*descriptorpb.DescriptorProto, enumerations []*descriptorpb.EnumDescriptorProto) {
	for _, message := range messages {
		name := plain(message.GetName())
		s.messages[name] = append(s.messages[name], message)
		s.add(message.NestedType, message.EnumType)
	}
	for _, enumeration := range enumerations {
		name := plain(enumeration.GetName())
		s.values[name] = append(s.values[name], enumeration.Value...)
	}
}

func (s schema) checkMessage(name string, ours *ast.StructType) error {
	err := errors.New("there is no such message in Hadoop")
	for _, theirs := range s.messages[plain(name)] {
		if err = compareFields(ours, theirs); err == nil {
			break
		}
	}
	return err
}

func compareFields(ours *ast.StructType, theirs *descriptorpb.DescriptorProto) (err error) {
	byName := map[string]*ast.Field{}
	for _, field := range ours.Fields.List {
		if types.ExprString(field.Type) != "pb.Unknown" {
			byName[plain(field.Names[0].Name)] = field
		}
	}
	for _, want := range theirs.Field {
		name := plain(want.GetName())
		if field := byName[name]; field != nil {
			err = errors.Join(err, compareField(field, want))
		} else if want.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REQUIRED {
			err = errors.Join(err, fmt.Errorf("it lacks the required field %v", want))
		}
		delete(byName, name)
	}
	for name := range byName {
		err = errors.Join(err, fmt.Errorf("there is no field %s among %v", name, theirs.Field))
	}
	return err
}

// scalars has the Go types that may stand for each of the protocol's, with the option that they need.
var scalars = map[string][]string{
	"TYPE_INT32": {"int32"}, "TYPE_UINT32": {"int32", "uint32"}, "TYPE_INT64": {"int64"}, "TYPE_UINT64": {"int64"},
	"TYPE_SINT32": {"int32,zigzag"}, "TYPE_SINT64": {"int64,zigzag"},
	"TYPE_SFIXED32": {"int32,fixed"}, "TYPE_SFIXED64": {"int64,fixed"},
	"TYPE_BOOL": {"bool"}, "TYPE_FLOAT": {"float32"}, "TYPE_STRING": {"string", "bytes"}, "TYPE_BYTES": {"bytes"},
}

func compareField(ours *ast.Field, theirs *descriptorpb.FieldDescriptorProto) error {
	tag, omits := strings.CutSuffix(tagOf(ours), ",omitempty")
	number, _, _ := strings.Cut(tag, ",")
	kind := strings.ReplaceAll(types.ExprString(ours.Type), "[]byte", "bytes")
	kind, repeated := strings.CutPrefix(strings.TrimPrefix(kind, "*"), "[]")
	sameKind := slices.Contains(scalars[theirs.GetType().String()], kind+tag[len(number):])
	if theirs.TypeName != nil {
		sameKind = plain(kind) == plain(theirs.GetTypeName())
	}
	switch label := theirs.GetLabel(); {
	case number != strconv.Itoa(int(theirs.GetNumber())):
		return fmt.Errorf("%s has the wrong number for %v", ours.Names[0], theirs)
	case !sameKind, repeated != (label == descriptorpb.FieldDescriptorProto_LABEL_REPEATED):
		return fmt.Errorf("%s has the wrong type for %v", ours.Names[0], theirs)
	case omits && label == descriptorpb.FieldDescriptorProto_LABEL_REQUIRED:
		return fmt.Errorf("%s is required, and must not be left out", ours.Names[0])
	}
	return nil
}

func (s schema) checkConstant(spec *ast.ValueSpec) error {
	value := types.ExprString(spec.Values[0])
	if method, ok := spec.Type.(*ast.IndexListExpr); ok {
		request, response := types.ExprString(method.Indices[0]), types.ExprString(method.Indices[1])
		return s.checkMethod(strings.Trim(value, `"`), request, response)
	}
	for _, theirs := range s.values[plain(types.ExprString(spec.Type))] {
		// The two may have different words for the enumeration before the value's own.
		_, ending, _ := strings.Cut(theirs.GetName(), "_")
		if ending == "" {
			ending = theirs.GetName()
		}
		sameName := strings.HasSuffix(plain(spec.Names[0].Name), plain(ending))
		if sameName && strconv.Itoa(int(theirs.GetNumber())) == value {
			return nil
		}
	}
	return fmt.Errorf("there is no such value among %v", s.values[plain(types.ExprString(spec.Type))])
}

func (s schema) checkMethod(name, request, response string) error {
	fits := func(ours, theirs string) bool { return ours == "pb.Empty" || plain(ours) == plain(theirs) }
	for _, theirs := range s.methods[name] {
		if fits(request, theirs.GetInputType()) && fits(response, theirs.GetOutputType()) {
			return nil
		}
	}
	return fmt.Errorf("it is none of %v", s.methods[name])
}
