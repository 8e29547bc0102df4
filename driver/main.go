package driver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"

	"gomr/conf"
	"gomr/driver/internal/confcmd"
	"gomr/driver/internal/verify"
	"gomr/internal/unsupported"
	"gomr/runner"
)

// Main runs the program that the command line names, and exits.
func Main(programs ...Program) {
	d := &driver{
		name: filepath.Base(os.Args[0]), args: os.Args[1:], environment: os.Environ(),
		stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr,
	}
	if _, set := os.LookupEnv("PATH"); !set { // as under env -i, where a shell would still find a mapper
		_ = os.Setenv("PATH", "/usr/local/bin:/usr/bin:/bin")
	}
	runner.ServeTask()
	d.register(programs)
	os.Exit(d.run(watchSignals()))
}

type driver struct {
	name              string
	link              string // the name of Hadoop's that the binary was called by, if any
	args, environment []string
	programs          []Program
	stdin             io.Reader
	stdout, stderr    io.Writer
}

func (d *driver) register(programs []Program) {
	for _, p := range slices.Concat(programs, commands()) {
		if p.Name == "" || p.Run == nil {
			panic(fmt.Sprintf("gomr: the program %q needs a name and a Run function", p.Name))
		}
		if d.find(p.Name) != nil {
			panic(fmt.Sprintf("gomr: another program, or a command of gomr's own, is already named %q", p.Name))
		}
		d.programs = append(d.programs, p)
	}
	for _, p := range append([]Program{verifyProgram()}, aboutCommands()...) {
		if d.find(p.Name) == nil { // a user's own program keeps its name
			d.programs = append(d.programs, p)
		}
	}
}

func (d *driver) find(name string) *Program {
	if i := slices.IndexFunc(d.programs, func(p Program) bool { return p.Name == name }); i >= 0 {
		return &d.programs[i]
	}
	return nil
}

// run returns the exit status.
func (d *driver) run(ctx context.Context) int {
	if len(d.args) > 0 && d.args[0] == completeCommand && launchers[d.name] == nil {
		return d.exitStatus(ctx, nil, d.complete(d.args[1:]))
	}
	var o options
	args, err := d.fromHadoop(d.args)
	if err == nil {
		err = o.parse(args, d.find)
	}
	program := d.find(o.program)
	standalone := program != nil && program.standalone && (!o.verify || !o.gotProgram)
	if err == nil && !standalone {
		err = o.parseEnvironment()
	}
	switch {
	case unsupported.Is(err):
		err = d.handOverWhole(err)
		if errors.Is(err, errHadoopVersion) {
			_, err = fmt.Fprintf(d.stdout, "Hadoop %s\nThis is %s %s, which stands in for that version of Hadoop.\n",
				hadoopVersion, d.name, version())
		}
	case err != nil:
	case o.version:
		err = d.printVersion()
	case program != nil && o.help:
		_, err = io.WriteString(d.stdout, d.programHelp(program))
	case standalone:
		err = program.Run(ctx, &Call{Args: o.args, Stdout: d.stdout, driver: d})
	case program != nil:
		err = d.call(ctx, program, &o)
	case o.gotProgram:
		err = d.unknownProgram(o.program)
	case o.help:
		_, err = io.WriteString(d.stdout, d.overview())
	default:
		err = conf.Errorf("name a program\n\n%s", d.list())
	}
	return d.exitStatus(ctx, program, err)
}

func (d *driver) call(ctx context.Context, program *Program, o *options) error {
	c, err := o.load(program, d.link)
	if unsupported.Is(err) {
		return d.handOverWhole(err)
	}
	if err != nil {
		return err
	}
	o.inherit(program)
	if o.verify {
		if err := verify.StayLocal(c); err != nil {
			return err
		}
	}
	stop, err := startProfile(c)
	if err != nil {
		return err
	}
	defer stop()

	out := newConsole(d, c, o, program)
	if dir := os.Getenv("HADOOP_CONF_DIR"); dir != "" && o.configDir == "" {
		if _, err := os.Stat(dir); err != nil {
			out.Notice(nil, "warning: HADOOP_CONF_DIR is passed over: "+err.Error())
		}
	}
	warnings := c.Store().Warnings()
	if !program.command {
		warnings = append(warnings, confcmd.NearMisses(c)...)
	}
	out.warn(c, warnings)
	call := &Call{
		Conf: c, Args: o.args, Options: o.own, Stdin: d.stdin, Stdout: d.stdout, Stderr: d.stderr, DryRun: o.dryRun,
		driver: d, options: o, console: out,
	}
	if o.verify {
		return d.runVerified(ctx, program, call)
	}
	if program.command {
		return d.runCommand(ctx, program, call)
	}
	return d.runRecorded(ctx, program, call)
}

// runCommand runs one of gomr's own commands, unless the real client has to.
func (d *driver) runCommand(ctx context.Context, program *Program, call *Call) error {
	if err := call.options.checkNoRules(program); err != nil && !program.takesJobOptions {
		return err
	}
	if program.handsOver {
		return program.Run(ctx, call)
	}
	if d.link != "" && program.check != nil {
		if goOn, err := d.keepsCommand(call, program.check(ctx, call)); !goOn {
			return err
		}
	}
	call.console.flush()
	return program.Run(ctx, call)
}

var profileKey = conf.PathKey("gomr.profile.cpu", "", "A file for a CPU profile of this process, for `go tool pprof`.")

// startProfile writes a profile, if the configuration asks for one.
func startProfile(c *conf.Conf) (stop func(), err error) {
	name, err := profileKey.Get(c)
	if err != nil || name == "" {
		return func() {}, err
	}
	f, err := os.Create(name)
	if err == nil {
		err = pprof.StartCPUProfile(f)
	}
	if err != nil {
		return nil, c.Invalid(profileKey.Name, err.Error())
	}
	return func() {
		pprof.StopCPUProfile()
		_ = f.Close() // a short profile is no reason to fail the job
	}, nil
}
