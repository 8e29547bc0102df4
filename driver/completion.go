package driver

import (
	"context"
	"embed"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"gomr/internal/settings/confstore"

	"github.com/spf13/pflag"
)

const completionHelp = `To load it in each new shell, add a line to the shell's file:
  ~/.bashrc                   eval "$(gomr completion bash)"
  ~/.zshrc, after compinit    eval "$(gomr completion zsh)"
  ~/.config/fish/config.fish  gomr completion fish | source`

// completeCommand is what the scripts call, with the words up to the cursor. Asking the binary keeps them right for
// a user's own programs and keys, and after an upgrade.
const completeCommand = "__complete"

//go:embed completion
var completionScripts embed.FS

var shells = []string{"bash", "fish", "zsh"}

func runCompletion(_ context.Context, call *Call) error {
	if len(call.Args) != 1 || !slices.Contains(shells, call.Args[0]) {
		return Usagef("name the shell: bash, zsh or fish")
	}
	shell, name := call.Args[0], call.driver.name
	script, err := completionScripts.ReadFile("completion/gomr." + shell)
	if err != nil {
		return err
	}
	plain := regexp.MustCompile(`\W`).ReplaceAllString(name, "_")
	if shell == "fish" { // there a backslash escapes inside single quotes too
		name = strings.ReplaceAll(name, `\`, `\\`)
	}
	quoted := "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	// The line that starts a script for zsh is no shell code, and takes the name bare.
	bare := strings.Join(strings.Fields(name), "_")
	names := strings.NewReplacer("_gomr", "_"+plain, "#compdef gomr", "#compdef "+bare, "'gomr'", quoted)
	_, err = names.WriteString(call.Stdout, string(script))
	return err
}

// complete prints what the last word may become. Where it prints nothing, the shell offers files.
func (d *driver) complete(words []string) error {
	if len(words) == 0 {
		words = []string{""}
	}
	last := len(words) - 1
	var b strings.Builder
	for _, candidate := range slices.Compact(slices.Sorted(slices.Values(d.candidates(words[:last], words[last])))) {
		if strings.HasPrefix(candidate, words[last]) {
			b.WriteString(candidate + "\n")
		}
	}
	_, err := io.WriteString(d.stdout, b.String())
	return err
}

// candidates returns what may stand after the words before, of the kind that the word has begun as.
func (d *driver) candidates(before []string, word string) []string {
	previous := ""
	if len(before) > 0 {
		previous = before[len(before)-1]
	}
	switch {
	case slices.Contains(before, "--") || previous == "=":
		return nil
	case previous == "-D" || previous == "-jobconf":
		return keyNames("", "=")
	case previous == "-jt":
		return []string{"local"}
	case strings.HasPrefix(word, "-D"):
		return keyNames("-D", "=")
	}
	// An option that still waits for its value takes the placeholder, which otherwise ends up as the program's name or
	// its last argument.
	const placeholder = "\x00"
	var o options
	_ = o.parse(append(rejoin(before), placeholder), d.find) // an unfinished line need not be right
	program := d.find(o.program)
	isName := o.program == placeholder
	switch {
	case isName && strings.HasPrefix(word, "-"):
		return genericOptions(o.given)
	case isName:
		return d.programNames(o.verify)
	case program == nil || !slices.Contains(o.args, placeholder) && !takesMore(program, before):
		return nil
	case strings.HasPrefix(word, "-"):
		return slices.Concat(genericOptions(o.given), ownOptions(program, o.args))
	case program.command:
		return d.operands(program, o.args[:len(o.args)-1])
	}
	return nil
}

// rejoin undoes bash's cutting of words at = and :.
func rejoin(pieces []string) (words []string) {
	isCut := func(piece string) bool { return piece == "=" || piece == ":" }
	for i, piece := range pieces {
		if i > 0 && (isCut(piece) || isCut(pieces[i-1])) {
			words[len(words)-1] += piece
		} else {
			words = append(words, piece)
		}
	}
	return words
}

// takesMore reports whether the words end in the values of an option that takes any number, so that another may follow.
func takesMore(program *Program, words []string) bool {
	for i, word := range slices.Backward(words) {
		if isOption(word) {
			return program.Options[strings.TrimLeft(word, "-")] < 0 && i < len(words)-1
		}
	}
	return false
}

func keyNames(before, after string) (names []string) {
	for _, key := range confstore.Declared() {
		names = append(names, before+key.Name+after)
	}
	return names
}

func (d *driver) programNames(jobsOnly bool) (names []string) {
	for _, p := range d.programs {
		if !jobsOnly || !p.command {
			names = append(names, p.Name)
		}
	}
	return names
}

// genericOptions spells each as the help does: Hadoop's have one dash.
func genericOptions(set *pflag.FlagSet) (names []string) {
	set.VisitAll(func(flag *pflag.Flag) {
		if strings.Contains(optionsHelp, "  -"+flag.Name+" ") {
			names = append(names, "-"+flag.Name)
		} else {
			names = append(names, "--"+flag.Name)
		}
	})
	return names
}

// gomr's own commands check their options themselves, so their help is the one list of them.
var (
	helpEntry = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^  (-{0,2}[a-zA-Z]\w*)(.*)`)
	})
	helpOption = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\[|] ?(--?[a-zA-Z][\w-]*)`)
	})
)

func ownOptions(program *Program, args []string) (names []string) {
	for name := range program.Options {
		names = append(names, "-"+name)
	}
	if !program.command {
		return names
	}
	usage := program.Usage
	for _, entry := range helpEntry().FindAllStringSubmatch(program.Help, -1) {
		if entry[1] == args[0] && strings.HasPrefix(program.Usage, "-COMMAND") { // then its own flags follow
			names, usage = nil, entry[2]
			break
		}
		names = append(names, entry[1])
	}
	for _, option := range helpOption().FindAllStringSubmatch(usage, -1) {
		names = append(names, option[1])
	}
	return names
}

// operands returns the words that one of gomr's own commands takes after args.
func (d *driver) operands(program *Program, args []string) (words []string) {
	switch {
	case program.Name == "help" && len(args) == 0:
		return d.programNames(false)
	case program.Name == "completion" && len(args) == 0:
		return shells
	case program.Name != "conf":
		return nil
	}
	for _, entry := range helpEntry().FindAllStringSubmatch(program.Help, -1) {
		if slices.Equal(args, entry[1:2]) && strings.HasPrefix(entry[2], " KEY") {
			return keyNames("", "")
		}
		if len(args) == 0 {
			words = append(words, entry[1])
		}
	}
	return words
}
