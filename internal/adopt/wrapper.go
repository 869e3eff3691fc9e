package adopt

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/clients"
	"github.com/mcpgate/mcpgate/lock"
)

// splitCommand returns the words of a command that was written as one string.
func (c *candidate) splitCommand(command string, files lock.Files) []string {
	command = strings.TrimSpace(command)
	absolute := strings.HasPrefix(command, "/") || strings.HasPrefix(command, `\\`) || len(command) > 2 && command[1] == ':'
	if absolute || command == "" || isFile(files, command) {
		return []string{command}
	}
	words := splitWords(command)
	if slices.ContainsFunc(words, isOperator) {
		c.refuse("its command is a shell script, with no shell named to run it")
	}
	return words
}

// isFile reports whether a command with a space in it is, as a whole, a file of the project.
func isFile(files lock.Files, command string) bool {
	name := path.Clean(strings.TrimPrefix(command, workspaceFolder+"/"))
	if files == nil || !strings.Contains(name, " ") || !fs.ValidPath(name) {
		return false
	}
	_, err := files.ReadFile(name)
	return err == nil
}

func isOperator(word string) bool { return among(word, "& && | || ; < > >> 2> 2>&1 2>nul") }

// splitWords splits at spaces outside quotes. A backslash is a character, as in a Windows path.
func splitWords(line string) []string {
	words := []string{""}
	var word strings.Builder
	quote, started := rune(0), false
	for _, r := range line + " " {
		switch {
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, started = r, true
		case quote != 0 || r != ' ' && r != '\t':
			word.WriteRune(r)
			started = true
		case started:
			words, started = append(words, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return strings.Fields(line) // the quote was an apostrophe
	}
	return words[min(1, len(words)-1):]
}

// unguard removes the relay that 'guard enable' put around a command, mcpm's or ours.
func (c *candidate) unguard(words []string) []string {
	wrap, wrapped := clients.SplitWrap(words)
	if !wrapped || !wrap.ByMCPM() && !wrap.ByMCPGate() {
		return words
	}
	// mcpm keeps the variables that could steer its relay in one of its own.
	const childEnv = "MCPM_GUARD_CHILD_ENV"
	if packed, found := c.entry.Env[childEnv]; found {
		var values map[string]string
		if json.Unmarshal([]byte(packed), &values) != nil {
			c.refuse("its %s is not a JSON object of strings", childEnv)
		}
		delete(c.inputs.Env, childEnv)
		for name, value := range values {
			c.setEnv(name, value)
		}
	}
	if wrap.Confined() {
		c.notef("it was confined; add 'confine: true' to keep it in a sandbox")
	}
	return wrap.Command
}

// unwrap looks through cmd /c, env and sh -c, for as long as each holds one simple command.
func (c *candidate) unwrap(words []string) []string {
	const maxWrappers = 8
	for range maxWrappers {
		var inner []string
		switch name := clients.ProgramName(words[0]); {
		case name == "cmd":
			inner = insideCmd(words[1:])
		case name == "env":
			inner = c.insideEnv(words[1:])
		case isShell(name):
			inner = c.insideShell(words)
		}
		if len(inner) == 0 {
			break
		}
		words = inner
	}
	return words
}

var cmdVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%([A-Za-z_]\w{2,})%`) })

func insideCmd(args []string) []string {
	for len(args) > 0 && among(strings.ToLower(args[0]), "/d /s /q") {
		args = args[1:]
	}
	if len(args) < 2 || !among(strings.ToLower(args[0]), "/c /k //c") {
		return nil
	}
	words := slices.Clone(args[1:])
	if line := words[0]; len(words) == 1 && strings.Count(line, `"`) == 2 && line[0] == '"' && line[len(line)-1] == '"' && !strings.Contains(line, `\`) {
		words[0] = line[1 : len(line)-1] // cmd drops the quotes around a whole line
	}
	for i, piece := range strings.Split(words[0], `"`) {
		if unquoted := i%2 == 0; unquoted && strings.ContainsAny(piece, "&|") {
			return nil
		}
	}
	if len(words) == 1 || !strings.Contains(words[0], `:\`) {
		words = append(splitWords(words[0]), words[1:]...)
	}
	for i, word := range words {
		if isOperator(word) || strings.Contains(word, "&&") {
			return nil
		}
		words[i] = cmdVariable().ReplaceAllString(word, "$${$1}")
	}
	return words
}

func (c *candidate) insideEnv(args []string) []string {
	options, words := scanOptions(args, func(name string) bool { return among(name, "-u --unset -C --chdir -S --split-string") })
	for _, o := range options {
		switch {
		case among(o.name, "-S --split-string"):
			words = append(splitWords(o.value), words...)
		case among(o.name, "-u --unset"):
			delete(c.inputs.Env, o.value)
		case !among(o.name, "-i --ignore-environment"):
			c.refuseOption("env", o)
		}
	}
	if len(words) > 0 && words[0] == "-" { // the old spelling of -i
		words = words[1:]
	}
	for ; len(words) > 0; words = words[1:] {
		name, value, found := strings.Cut(words[0], "=")
		if !found || !lock.IsVariableName(name) {
			break
		}
		c.setEnv(name, value)
	}
	return words
}
