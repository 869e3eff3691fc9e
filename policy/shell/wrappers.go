package shell

import (
	"slices"
	"strings"
)

// A wrapper is a program that runs the rest of its arguments.
type wrapper struct {
	// valued lists its options that take a value, and chdir those of them that name a working directory.
	valued, chdir string
	// skip counts the operands before the command.
	skip int
}

func wrapperOf(program string) (wrapper, bool) {
	switch program {
	case "sudo", "doas", "pkexec":
		return wrapper{valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir", chdir: "-D --chdir"}, true
	case "env":
		return wrapper{valued: "-u -C -P --unset --chdir", chdir: "-C --chdir"}, true
	case "xargs":
		return wrapper{valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs"}, true
	case "timeout", "gtimeout":
		return wrapper{valued: "-s -k --signal --kill-after", skip: 1}, true
	case "nice", "ionice":
		return wrapper{valued: "-n -c --adjustment --class"}, true
	case "stdbuf":
		return wrapper{valued: "-i -o -e"}, true
	case "strace", "ltrace":
		return wrapper{valued: "-o -e -p -s"}, true
	case "time":
		return wrapper{valued: "-o -f --format --output"}, true
	case "exec":
		return wrapper{valued: "-a"}, true
	case "watch", "parallel":
		return wrapper{valued: "-n -j --interval --jobs"}, true
	case "flock":
		return wrapper{valued: "-w -E --timeout", skip: 1}, true
	case "chroot", "taskset", "chrt":
		return wrapper{skip: 1}, true
	case "command", "builtin", "nohup", "setsid", "busybox", "unbuffer", "caffeinate", "unshare", "cross-env", "noglob":
		return wrapper{}, true
	}
	return wrapper{}, false
}

// split returns the command that the wrapper runs, the variables that it sets and the folder that it enters.
func (w wrapper) split(args []Word) (command []Word, assigns []string, chdir *Word) {
	skip := w.skip
	for len(args) > 0 {
		text := args[0].Text
		name, value, attached := strings.Cut(text, "=")
		switch {
		case strings.HasPrefix(text, "-"):
			if !strings.HasPrefix(text, "--") && len(text) > 2 && !listed(w.valued, text[:2]) {
				name = "-" + text[len(text)-1:] // sudo -Eu root
			}
			option := args[0].with(value)
			if listed(w.valued, name) && !attached && len(args) > 1 {
				args = args[1:]
				option = args[0]
			}
			if listed(w.chdir, name) {
				chdir = &option
			}
		case attached && !strings.ContainsAny(name, "/ "):
			assigns = append(assigns, name)
		case skip > 0:
			skip--
		default:
			return args, assigns, chdir
		}
		args = args[1:]
	}
	return nil, assigns, chdir
}

// unwrap reads what c starts, and returns the innermost command of a plain wrapper.
func (r *reader) unwrap(c *Command, s *scope) *Command {
	args := c.Words[1:]
	switch c.verb {
	case "sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su", "runuser", "script":
		r.script(c.shellScript(), s.fork())
	case "source", ".":
		if len(args) > 0 && args[0].Text == "/dev/stdin" {
			r.script(c.stdin, s)
		}
	case "eval":
		r.script(join(args), s)
	case "trap":
		if len(args) > 1 && !strings.HasPrefix(args[0].Text, "-") {
			r.script(args[0].Text, s.fork())
		}
	case "alias":
		for _, arg := range args {
			_, value, _ := strings.Cut(arg.Text, "=")
			r.script(value, s.guess())
		}
	case "pwsh", "powershell", "cmd":
		r.guess(join(args), s.guess())
	case "find":
		r.findExec(c, s)
	case "git rebase":
		for _, script := range c.values("-x --exec") {
			r.script(script.Text, s.fork())
		}
	case "git submodule", "git bisect":
		if i := slices.IndexFunc(args, func(w Word) bool { return w.Text == "foreach" || w.Text == "run" }); i >= 0 {
			inner, _, _ := wrapper{}.split(args[i+1:])
			r.script(join(inner), s.fork())
		}
	case "mcpgate":
		if i := slices.IndexFunc(args, func(w Word) bool { return w.Text == "--" }); i >= 0 && NewPattern("mcpgate guard run", false).Resembles(c) {
			r.runner(args[i+1:], s)
		}
	case "npx", "bunx", "pnpx", "uvx":
		r.runner(args, s)
	case "uv", "poetry", "pipenv", "pdm", "pipx", "conda", "go", "npm", "pnpm", "yarn", "bundle", "mise":
		packageScripts := listed("npm pnpm yarn", c.verb)
		if len(args) > 0 && (listed("exec dlx x", args[0].Text) || args[0].Text == "run" && !packageScripts) {
			r.runner(args[1:], s)
		}
	default:
		return r.wrapped(c, s)
	}
	return nil
}

func (s *scope) guess() *scope {
	s = s.fork()
	s.guessed = true
	return s
}

// runner reads what a package runner starts. Whoever permits the runner has permitted that too.
func (r *reader) runner(args []Word, s *scope) {
	inner, assigns, _ := wrapper{valued: "-p -n --package --from --with --python --project"}.split(args)
	r.run(inner, assigns, s.guess(), "")
}

func (r *reader) wrapped(c *Command, s *scope) *Command {
	w, ok := wrapperOf(c.Program)
	if !ok || c.Program == "command" && len(c.Words) > 1 && strings.EqualFold(c.Words[1].Text, "-v") {
		return nil
	}
	inner, assigns, chdir := w.split(c.Words[1:])
	if c.Program != "command" && c.Program != "builtin" {
		s = s.fork()
	}
	if chdir != nil {
		s.dir = s.dir.enter(*chdir)
	}
	switch {
	case len(inner) == 0:
		if c.Program == "sudo" {
			r.script(c.stdin, s) // sudo -s
		}
		return nil
	case c.Program == "watch" || c.Program == "parallel" || strings.Contains(inner[0].Text, " ") && !IsAbs(inner[0].Text):
		r.script(join(inner), s) // also env -S and flock -c
		return nil
	case c.Program == "xargs":
		inner = slices.Clone(inner)
		for field := range strings.FieldsSeq(c.stdin) {
			inner = append(inner, Word{Text: field})
		}
		return r.run(inner, c.Assigns, s, "")
	}
	return r.run(inner, append(assigns, c.Assigns...), s, c.stdin)
}

// shellScript returns the text that a shell is given to run: after -c, or else on its standard input.
func (c *Command) shellScript() string {
	inline, named := false, false
	for i := 1; i < len(c.Words); i++ {
		text := c.Words[i].Text
		script, attached := strings.CutPrefix(text, "--command=")
		short := len(text) > 1 && (text[0] == '-' || text[0] == '+') && text[1] != '-'
		switch {
		case attached:
			return script
		case short || strings.HasPrefix(text, "-"):
			inline = inline || text == "--command" || short && strings.Contains(text, "c")
			if short && strings.ContainsAny(text[len(text)-1:], "oO") {
				i++ // -o pipefail
			}
		case inline:
			return text
		case listed("su runuser script", c.Program):
		default:
			named = text != "/dev/stdin" && !c.has("-s")
			i = len(c.Words)
		}
	}
	if named {
		return ""
	}
	return c.stdin
}

// findExec reads the commands of -exec and its like, with "{}" standing for what find is looking for.
func (r *reader) findExec(c *Command, s *scope) {
	for args := c.Words[1:]; len(args) > 0; args = args[1:] {
		if !listed("-exec -execdir -ok -okdir", args[0].Text) {
			continue
		}
		var inner []Word
		for len(args) > 1 && args[1].Text != ";" && args[1].Text != "+" {
			if args = args[1:]; args[0].Text == "{}" && len(inner) > 0 {
				inner = append(inner, Word{Text: "{}", raw: args[0].raw})
				inner = append(inner, c.found()...)
			} else {
				inner = append(inner, args[0])
			}
		}
		r.run(inner, nil, s.fork(), "")
	}
}

// found returns files that a find command would surely meet: the starting points themselves if
// it has no filter, and else the names that it asks for, directly under them.
func (c *Command) found() (files []Word) {
	const maxFound = 16
	args := c.Words[1:]
	var starts []Word
	for ; len(args) > 0 && !strings.ContainsAny(args[0].Text[:min(1, len(args[0].Text))], "-(!"); args = args[1:] {
		starts = append(starts, Word{Text: args[0].Text, Dynamic: args[0].Dynamic})
	}
	if len(starts) == 0 {
		starts = []Word{{Text: "."}}
	}
	starts = starts[:min(len(starts), maxFound)]
	if !c.has("-name -iname -path -ipath -regex -empty -mtime -mmin -newer -size -xtype -lname") {
		return starts
	}
	if c.has("-not -prune") || slices.ContainsFunc(args, func(w Word) bool { return w.Text == "!" }) {
		return nil
	}
	names := c.values("-name -iname")
	for _, start := range starts {
		for _, name := range names[:min(len(names), maxFound)] {
			files = append(files, Word{Text: start.Text + "/" + name.Text, Dynamic: start.Dynamic, glob: true})
		}
	}
	return files
}
