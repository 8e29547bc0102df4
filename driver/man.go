package driver

import (
	"fmt"
	"slices"
	"strings"
)

const environmentHelp = `HADOOP_CONF_DIR  the folder of the site files, unless --config names one
GOMR_OPTS        generic options for every run`

// manPage is all the help, in the roff of man(7).
func (d *driver) manPage() string {
	var b strings.Builder
	name := roff(d.name)
	fmt.Fprintf(&b, ".TH \"%s\" 1 \"\" \"gomr %s\" \"User Commands\"\n", roff(strings.ToUpper(d.name)), release)
	fmt.Fprintf(&b, ".SH NAME\n%s \\- run MapReduce jobs as Hadoop does, on this machine or on YARN\n", name)
	fmt.Fprintf(&b, ".SH SYNOPSIS\n%s\n", roff(strings.TrimPrefix(d.usage(nil), "Usage: ")))
	fmt.Fprintf(&b, ".SH DESCRIPTION\n%s runs the program that its command line names, with the settings of Hadoop's "+
		"site files.\n", name)
	b.WriteString("A job's output appears whole when it has succeeded, and otherwise not at all.\n")
	b.WriteString("Standard output carries results only.\n")
	b.WriteString(".SH OPTIONS\n" + verbatim(optionsHelp))
	b.WriteString(".SH PROGRAMS\n")
	for _, p := range d.programs {
		fmt.Fprintf(&b, ".SS \"%s\"\n%s\n.PP\n", roff(p.Name), roff(p.Description))
		sections := slices.DeleteFunc(d.helpSections(&p), func(section string) bool { return section == p.Description })
		b.WriteString(verbatim(strings.Join(sections, "\n\n")))
	}
	b.WriteString(".SH \"EXIT STATUS\"\n" + roff(statusHelp) + "\n")
	b.WriteString(".SH ENVIRONMENT\n" + verbatim(environmentHelp))
	fmt.Fprintf(&b, ".SH \"SEE ALSO\"\n.B %s conf keys\ndescribes every key.\n", name)
	return b.String()
}

// verbatim keeps a text's lines as they are.
func verbatim(text string) string { return ".nf\n" + roff(text) + "\n.fi\n" }

var roffNames = map[rune]string{
	'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '^': `\(ha`, '~': `\(ti`,
}

// roff escapes a text, so that it is shown as it would be typed and no line of it is taken for a request.
func roff(text string) string {
	var b strings.Builder
	last := '\n'
	for _, r := range text {
		switch {
		case r == '.' && last == '\n':
			b.WriteString(`\&.`)
		case roffNames[r] != "":
			b.WriteString(roffNames[r])
		case r > '~':
			fmt.Fprintf(&b, `\[u%04X]`, r)
		default:
			b.WriteRune(r)
		}
		last = r
	}
	return b.String()
}
