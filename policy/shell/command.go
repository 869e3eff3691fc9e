package shell

import (
	"slices"
	"strings"
)

// A Command is one simple command, without its assignments and redirections.
type Command struct {
	// Text is the words as written. Plain has no quotes, no folder before the program and none of git's own options.
	Text, Plain string
	Words       []Word
	// Program is the first word in lower case, without its folder or ".exe".
	Program string
	// Flags holds each option by itself and without its value, in every spelling that is known:
	// "-rf" gives "-r", "--recursive", "-f" and "--force".
	Flags []string
	// Assigns names the variables that are set for the command, or by it.
	Assigns []string
	// Guessed marks what may be a command: "x" in "npx x", or a word of text that does not parse.
	Guessed bool
	// Opaque marks that text itself.
	Opaque bool

	operands []operand
	// verb is the program and, for git, the subcommand: the key of the tables.
	verb  string
	dir   folder
	stdin string
}

// An operand is an argument that is no option.
type operand struct {
	Word
	// after is the option whose value this is or, unless certain, may be.
	after   string
	certain bool
}

func programOf(word string) string {
	program := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	for _, suffix := range []string{".exe", ".cmd"} {
		program = strings.TrimSuffix(program, suffix)
	}
	if at := strings.IndexByte(program, '@'); at > 0 {
		return program[:at] // npx tool@latest
	}
	return program
}

func newCommand(words []Word) *Command {
	c := &Command{Words: words, Program: programOf(words[0].Text)}
	c.verb = c.Program
	raws, texts := make([]string, 0, len(words)), append(make([]string, 0, len(words)), c.Program)
	for i, w := range words {
		if w.raw != "" {
			raws = append(raws, w.raw)
		}
		if i > 0 {
			texts = append(texts, w.Text)
		}
	}
	if subcommand := c.readOptions(); subcommand > 1 {
		texts = slices.Delete(texts, 1, subcommand)
	}
	c.Text, c.Plain = strings.Join(raws, " "), strings.Join(texts, " ")
	return c
}

// readOptions sorts the arguments into flags and operands, and returns the index of git's subcommand.
func (c *Command) readOptions() (subcommand int) {
	var last operand
	ended := false
	for i, w := range c.Words[1:] {
		switch {
		case w.Text == "--" && !ended && !last.certain:
			ended, last = true, operand{}
		case ended || last.certain || !isOption(w.Text):
			if c.verb == "git" && !last.certain {
				c.verb, subcommand, last.after = "git "+w.Text, i+1, ""
			}
			if c.verb == "git push" && len(w.Text) > 1 {
				if flag := map[byte]string{'+': "--force", ':': "--delete"}[w.Text[0]]; flag != "" {
					c.flag(flag)
				}
			}
			last.Word = w
			c.operands, last = append(c.operands, last), operand{}
		default:
			last = c.option(w)
		}
	}
	return subcommand
}

func isOption(word string) bool {
	name, _, _ := strings.Cut(word, "=")
	return len(word) > 1 && word[0] == '-' && (word[1] != '-' || !strings.ContainsAny(name, " \n")) && word[1] != ' '
}

// option reads one word of options, and says what the next word is to it.
func (c *Command) option(w Word) (next operand) {
	valued := valuedOptions(c.verb)
	if w.Text[1] == '-' || wholeWordOptions(c.Program) {
		name, value, attached := strings.Cut(w.Text, "=")
		c.flag(name)
		if attached {
			c.operands = append(c.operands, operand{w.with(value), name, true})
			return operand{}
		}
		return operand{after: name, certain: listed(valued, name)}
	}
	const maxCluster = 256
	for i := 1; i < min(len(w.Text), maxCluster) && isAlphanumeric(w.Text[i]); i++ {
		next.after = "-" + w.Text[i:i+1]
		c.flag(next.after)
		if c.verb == "git commit" && (next.after == "-u" || next.after == "-S") {
			return operand{} // the rest of the word is an optional value: -uno
		}
		if next.certain = listed(valued, next.after); next.certain && i+1 < len(w.Text) {
			c.operands = append(c.operands, operand{w.with(w.Text[i+1:]), next.after, true})
			return operand{}
		}
	}
	return next
}

func isAlphanumeric(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' }

func (c *Command) flag(name string) {
	if len(c.Flags) > maxFlags || slices.Contains(c.Flags, name) {
		return
	}
	for group := range strings.SplitSeq(synonyms(c.verb), ",") {
		// git and the GNU tools take a long option by any prefix that is unique.
		if listed(group, name) || len(name) > 3 && name[1] == '-' && strings.Contains(group, name) {
			for spelling := range strings.FieldsSeq(group) {
				if !c.has(spelling) {
					c.Flags = append(c.Flags, spelling)
				}
			}
			return
		}
	}
	c.Flags = append(c.Flags, name)
}

// has reports whether the command has any of the options, which spaces separate.
func (c *Command) has(options string) bool {
	return slices.ContainsFunc(c.Flags, func(flag string) bool { return listed(options, flag) })
}

// listed reports whether word is one of those in list, which spaces separate.
func listed(list, word string) bool {
	for list != "" {
		var first string
		if first, list, _ = strings.Cut(list, " "); first == word && word != "" {
			return true
		}
	}
	return false
}

// values returns the values given to any of the options.
func (c *Command) values(options string) (values []Word) {
	for _, o := range c.operands {
		if listed(options, o.after) {
			values = append(values, o.Word)
		}
	}
	return values
}

// positional returns the operands that are not known to be an option's value.
func (c *Command) positional() (words []Word) {
	for _, o := range c.operands {
		if !o.certain {
			words = append(words, o.Word)
		}
	}
	return words
}

// output is what the command writes, where that can be told from the line.
func (c *Command) output() string {
	if c == nil {
		return ""
	}
	switch c.Program {
	case "echo", "printf":
		args := c.Words[1:]
		for len(args) > 0 && (listed("-n -e -en -ne --", args[0].Text) || strings.HasPrefix(args[0].Text, "%s")) {
			args = args[1:]
		}
		text := join(args)
		if c.Program == "printf" || c.has("-e") {
			return escapes(text)
		}
		// Bash's echo leaves backslashes as they are, while that of zsh or dash breaks the line.
		if broken := strings.ReplaceAll(text, `\n`, "\n"); broken != text {
			return text + "\n" + broken
		}
		return text
	case "cat", "tee":
		return c.stdin
	}
	return ""
}

func join(words []Word) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.Text
	}
	return strings.Join(texts, " ")
}

// wholeWordOptions reports whether the program's "-name" is one option and not four.
func wholeWordOptions(program string) bool {
	switch program {
	case "find", "go", "terraform", "tofu", "java", "openssl", "gcc", "clang", "ffmpeg", "pwsh", "powershell":
		return true
	}
	return strings.HasSuffix(program, "-item") || strings.HasSuffix(program, "-content") || program == "out-file"
}

// synonyms lists options that mean the same: spaces within a group, commas between groups.
func synonyms(verb string) string {
	switch verb {
	case "rm":
		return "-r -R --recursive,-f --force"
	case "cp":
		return "-r -R --recursive,-f --force,-a --archive"
	case "chmod", "chown", "chgrp":
		return "-R --recursive"
	case "git push":
		return "-f --force,-d --delete,-n --dry-run,--no-verify"
	case "git commit":
		return "-n --no-verify,-a --all,--amend"
	case "git merge", "git rebase", "git am":
		return "--no-verify"
	case "git clean":
		return "-f --force,-n --dry-run"
	case "git reset":
		return "--hard"
	case "git checkout", "git switch", "git add", "git rm", "git tag", "docker", "podman":
		return "-f --force"
	case "sed", "gsed":
		return "-i --in-place"
	case "curl":
		return "-X --request"
	case "npm", "pnpm":
		return "-g --global"
	}
	return ""
}

// valuedOptions lists the options that take a value, where mistaking the value would matter.
func valuedOptions(verb string) string {
	switch verb {
	case "git":
		return "-C -c --git-dir --work-tree --namespace --config-env"
	case "git commit", "git tag", "git merge":
		return "-m -F -C -c -t --message --file --author --date --trailer"
	case "git push":
		return "-o --push-option --repo --receive-pack"
	case "git checkout", "git restore":
		return "-b -B -s --source"
	case "git rebase":
		return "-x --exec"
	case "mcpgate":
		return "-C --directory"
	case "cp", "mv", "ln", "install":
		return "-t --target-directory -S -m -o -g"
	case "sed", "gsed":
		return "-e -f --expression --file"
	case "perl", "ruby":
		return "-e -E -M -I"
	case "awk", "gawk":
		return "-f -F -v -i"
	case "grep", "egrep", "fgrep", "rg":
		return "-e -f -A -B -C -m -g -t --regexp --file --glob --iglob --include --exclude --exclude-dir"
	case "jq":
		return "--arg --argjson --rawfile --slurpfile --indent"
	case "tar":
		return "-C --directory --exclude"
	case "zip":
		return "-x --exclude"
	case "rsync":
		return "-e --rsh --exclude --include"
	case "scp":
		return "-i -F -J -o -P"
	case "curl":
		return "-X -d -F -T -H -o -u -A -e -x -b -c -K -m -w --request --data --data-raw --data-binary --data-urlencode --json " +
			"--form --upload-file --header --output --user --user-agent --referer --proxy --max-time --connect-timeout --retry --write-out --cacert"
	case "wget":
		return "-O -o -P --output-document --directory-prefix --header --method --post-data --post-file"
	case "sort":
		return "-o --output"
	case "truncate":
		return "-s -r"
	}
	return ""
}
