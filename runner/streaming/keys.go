package streaming

import (
	"errors"
	"net/url"
	"strconv"
	"strings"

	"gomr/conf"
	"gomr/internal/settings/common"
	"gomr/internal/settings/confstore"
	"gomr/internal/unsupported"
	"gomr/runner/streaming/internal/keyfield"
)

// VerboseKey copies the commands' stderr to this process's.
var VerboseKey = conf.BoolKey("gomr.streaming.verbose", false,
	"Whether to show what commands write to stderr. -verbose sets it.").
	Only(confstore.Local)

var (
	strictKey = conf.BoolKey("stream.non.zero.exit.is.failure", true, "With false, a command may exit with any status.")
	acceptKey = conf.ParsedKey("gomr.streaming.accept.exit.codes", "",
		"The only exit statuses besides 0 that a command may have, with commas between them.", parseExitCodes)
	reporterPrefixKey = conf.StringKey("stream.stderr.reporter.prefix", "reporter:",
		"What starts a line of stderr that sets a counter or the status.")
	ignoreKeyKey = conf.BoolKey("stream.map.input.ignoreKey", false,
		"Whether the mapper reads values without their keys.").
		WhenUnset("true for the text format")

	environmentKey = conf.StringKey("stream.addenvironment", "",
		"Variables for the commands, with spaces between them. -cmdenv sets it.")
	truncateKey = conf.IntKey("stream.jobconf.truncate.limit", -1,
		"The most characters in a key's variable; negative for no limit.")
	childEnvKey = conf.StringKey("mapred.child.env", "", "Further variables for all commands, as in A=x,B=$B:y.")

	fieldSeparatorKey = common.SeparatorKey("mapreduce.map.output.key.field.separator",
		"What cuts a key into the fields that sort and partition.")
	sortOptionsKey = fieldOptionsKey("mapreduce.partition.keycomparator.options",
		"The fields by which KeyFieldBasedComparator sorts.")
	partitionOptionsKey = fieldOptionsKey("mapreduce.partition.keypartitioner.options",
		"The fields by which KeyFieldBasedPartitioner picks a reducer.")
	partitionFieldsKey = conf.IntKey("num.key.fields.for.partition", 0,
		"The leading fields by which KeyFieldBasedPartitioner picks a reducer. It beats the options.").
		WhenUnset("the options")

	inputFormatKey = conf.StringKey("mapred.input.format.class", hadoop+"mapred.TextInputFormat",
		"A streaming job's input format. -inputformat sets it.")
	outputFormatKey = conf.StringKey("mapred.output.format.class", hadoop+"mapred.TextOutputFormat",
		"A streaming job's output format. -outputformat sets it.")
	lazyFormatKey = conf.StringKey("mapreduce.output.lazyoutputformat.outputformat", hadoop+"mapred.TextOutputFormat",
		"The output format under -lazyOutput.")
	partitionerKey = conf.StringKey("mapred.partitioner.class", "",
		"A streaming job's partitioner. -partitioner sets it.").Checked(checkPartitioner)
)

func fieldOptionsKey(name, help string) *conf.Key[string] {
	return conf.StringKey(name, "", help).Accepts("options of sort, such as -k2,2nr").Checked(func(options string) error {
		_, _, err := keyfield.Parse(options, "\t")
		return err
	})
}

func checkPartitioner(name string) error {
	if class := classOf(name); name != "" && class != hashPartitioner && class != keyFieldPartitioner {
		return noJava(keyFieldPartitioner, hashPartitioner)
	}
	return nil
}

func parseExitCodes(list string) (codes []int, err error) {
	for _, item := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		code, err := strconv.ParseUint(item, 10, 8)
		if err != nil {
			return nil, errors.New("it must be exit codes from 0 to 255, with commas between them")
		}
		codes = append(codes, int(code))
	}
	return codes, nil
}

// lineKeys say how the commands of one phase read and write lines.
type lineKeys struct {
	inSeparator, outSeparator *conf.Key[string]
	keyFields                 *conf.Key[int]
}

var (
	mapLines    = declareLineKeys("map", "the mapper")
	reduceLines = declareLineKeys("reduce", "the combiner and the reducer")

	// envKeys are by the kind of task.
	envKeys = map[string]*conf.Key[string]{"map": declareEnvKey("map"), "reduce": declareEnvKey("reduce")}
)

func declareLineKeys(phase, commands string) lineKeys {
	return lineKeys{
		inSeparator: common.SeparatorKey("stream."+phase+".input.field.separator",
			"What joins a key and its value for "+commands+"."),
		outSeparator: common.SeparatorKey("stream."+phase+".output.field.separator",
			"What cuts the lines of "+commands+" into fields."),
		keyFields: conf.IntKey("stream.num."+phase+".output.key.fields", 1,
			"The fields that are the key in the lines of "+commands+".").Key,
	}
}

func declareEnvKey(kind string) *conf.Key[string] {
	name := "mapreduce." + kind + ".env"
	return conf.StringKey(name, "", "Further variables for a "+kind+" task's commands. "+name+".A sets one.").
		WhenUnset(childEnvKey.Name)
}

func declareCommandKey(verb, role string) *conf.Key[string] {
	return conf.ParsedKey("stream."+verb+".streamprocessor", "", "The "+role+"'s command, URL-encoded. -"+role+" sets it.",
		func(encoded string) (string, error) {
			text, err := url.QueryUnescape(encoded)
			if err != nil {
				return "", errors.New("it must be URL-encoded")
			}
			return text, nil
		})
}

var protocolKeys = []*conf.Key[string]{
	declareProtocolKey("map.input"), declareProtocolKey("map.output"), declareProtocolKey("reduce.input"),
	declareProtocolKey("reduce.output"),
}

func declareProtocolKey(pipe string) *conf.Key[string] {
	return conf.ParsedKey("stream."+pipe, "text", "The protocol of a command's pipe.", func(value string) (string, error) {
		if !strings.EqualFold(value, "text") {
			return "", unsupported.Errorf("like -io it is not supported: %s", refused["io"])
		}
		return value, nil
	}).Accepts("text")
}
