package shell

import (
	"path"
	"strings"
)

// Access is what a command does to a file.
type Access string

// The kinds of access. Moving a file deletes it.
const (
	Reading Access = "read"
	Write   Access = "write"
	Delete  Access = "delete"
)

// A File is one that a line names.
type File struct {
	// Path is as the line gives it, and relative to Dir.
	Path, Dir string
	Access    Access
	// Tree says that all under Path is affected, and Glob that the shell would expand Path.
	Tree, Glob bool
	// Unsure says that Path or Dir depends on something unknown.
	Unsure bool
	// Redirected marks the target of ">". Content is then its here-document, or else its statement.
	Redirected bool
	Content    string
	Guessed    bool
	// By is the command that has the file as an argument, if one has.
	By *Command
}

func (r *reader) file(w Word, dir folder, f File) {
	if w.Text == "" || w.Text == "-" || strings.HasPrefix(w.Text, "/dev/fd/") ||
		listed("/dev/null /dev/stdout /dev/stderr /dev/stdin /dev/tty $null", w.Text) {
		return
	}
	if r.exhausted = r.exhausted || len(r.line.Files) >= MaxFiles; r.exhausted {
		return
	}
	f.Path, f.Dir, f.Glob = w.Text, dir.path, w.glob
	f.Unsure = w.Dynamic || dir.unsure && !IsAbs(w.Text)
	r.line.Files = append(r.line.Files, f)
	// To PowerShell a backslash is a separator, and some clients do not say which shell they use.
	if strings.Contains(w.raw, `\`) && !strings.ContainsAny(w.raw, " $") {
		f.Path, f.Redirected = r.tilde(strings.ReplaceAll(strings.Trim(w.raw, `"'`), `\`, "/")), false
		r.line.Files = append(r.line.Files, f)
	}
}

// operands notes the files that a well-known program is told to read, write or delete.
func (r *reader) operands(c *Command) {
	dir, args := c.dir, c.positional()
	note := func(access Access, tree bool, words ...Word) {
		for _, w := range words {
			r.file(w, dir, File{Access: access, Tree: tree, By: c})
		}
	}
	rest := args[min(1, len(args)):]
	if c.Program == "git" {
		for _, to := range c.values("-C") {
			dir = dir.enter(to)
		}
		args = rest
	}
	switch c.verb {
	case "rm", "git rm", "remove-item", "del", "rd", "trash", "rimraf":
		if !c.has("--cached") {
			note(Delete, c.Program != "rm" || c.has("-r"), args...)
		}
	case "git diff":
		if c.has("--no-index") {
			note(Reading, false, args...)
		}
	case "rmdir", "unlink", "shred":
		note(Delete, false, args...)
	case "tee", "touch", "truncate", "sponge", "chmod", "chown", "chgrp", "chattr", "ed", "ex", "vi", "vim", "nvim", "nano",
		"patch", "dos2unix", "unix2dos", "gzip", "set-content", "add-content", "clear-content", "out-file", "new-item":
		note(Write, false, args...)
	case "git checkout":
		if len(args) > 1 || len(args) == 1 && (strings.Contains(args[0].Text, ".") || strings.Contains(c.Plain, " -- ")) { // else it is a branch
			note(Write, false, args...)
		}
	case "jq":
		note(Reading, false, c.jqFiles()...)
	case "openssl":
		note(Reading, false, c.values("-in")...)
		note(Write, false, c.values("-out")...)
	case "git restore":
		if !c.has("--staged -S") || c.has("--worktree -W") {
			note(Write, false, args...)
		}
	case "mv", "git mv", "move", "move-item", "rename-item", "cp", "copy", "copy-item", "install", "rsync", "scp", "ln":
		sources, target, inside := c.transfer(args)
		moves := strings.Contains(c.verb, "mv") || strings.Contains(c.verb, "move") || c.verb == "rename-item"
		if note(Reading, false, sources...); moves {
			note(Delete, true, sources...)
		}
		note(Write, false, target...)
		note(Write, moves || c.has("-r -a"), inside...)
	case "sed", "gsed", "perl", "ruby", "awk", "gawk", "yq", "grep", "egrep", "fgrep", "rg":
		if c.verb == "yq" && len(rest) > 0 && listed("e eval ea eval-all", args[0].Text) {
			args, rest = rest, rest[1:]
		}
		if !c.has("-e -E -f --expression --regexp --file") || len(c.values("-e -f --expression --regexp --file")) == 0 && c.verb != "perl" {
			args = rest // the first is the script or the pattern
		}
		if note(Reading, false, args...); c.has("-i --inplace") && !strings.HasSuffix(c.verb, "grep") && c.verb != "rg" {
			note(Write, false, args...)
		}
	case "cat", "tac", "head", "tail", "less", "more", "bat", "nl", "od", "xxd", "hexdump", "strings", "base64", "cut", "uniq",
		"paste", "rev", "diff", "source", ".", "get-content", "gc", "zip", "tar", "sort", "unzip":
		note(Reading, false, args...)
		if c.verb == "sort" || c.verb == "unzip" || c.verb == "tar" && c.has("-x --extract") {
			note(Write, false, c.values(map[string]string{"sort": "-o --output", "unzip": "-d", "tar": "-C --directory"}[c.verb])...)
		}
	case "dd":
		for _, w := range args {
			if name, value, _ := strings.Cut(w.Text, "="); name == "if" || name == "of" {
				note(map[string]Access{"if": Reading, "of": Write}[name], false, w.with(r.tilde(value)))
			}
		}
	case "curl":
		note(Write, false, c.values("-o --output")...)
		note(Reading, false, c.values("-T --upload-file")...)
		for _, w := range c.values("-d -F --data --data-binary --data-urlencode --json --form") {
			// The forms are @file, field@file and field=@file. In to=a@b the sign is text.
			if field, name, ok := strings.Cut(w.Text, "@"); ok && !strings.ContainsAny(strings.TrimSuffix(field, "="), `="`) {
				note(Reading, false, w.with(r.tilde(name)))
			}
		}
	case "wget":
		note(Write, false, c.values("-O -P --output-document --directory-prefix")...)
		note(Reading, false, c.values("--post-file")...)
	case "find":
		if c.has("-delete") {
			note(Delete, true, c.found()...)
		}
	}
}

// jqFiles returns jq's operands but for its filter, and for the names and values of its variables.
func (c *Command) jqFiles() (files []Word) {
	filtered := c.has("-f --from-file")
	for i, o := range c.operands {
		var option string
		if i > 0 && c.operands[i-1].certain {
			option = c.operands[i-1].after
		}
		switch {
		case o.certain, listed("--arg --argjson", option):
		case filtered, listed("--rawfile --slurpfile", option):
			files = append(files, o.Word)
		default:
			filtered = true
		}
	}
	return files
}

// transfer splits the operands of a copy or a move. inside is where the sources go if the target is a folder.
func (c *Command) transfer(args []Word) (sources, target, inside []Word) {
	if target = c.values("-t --target-directory"); len(target) == 0 || c.Program == "rsync" {
		if len(args) < 2 {
			return args, nil, nil
		}
		args, target = args[:len(args)-1], args[len(args)-1:]
	}
	into := target[0]
	if len(args) == 1 && strings.LastIndexByte(path.Base(into.Text), '.') > 1 && !strings.HasSuffix(into.Text, "/") {
		return args, target, nil // by its extension, a file
	}
	for _, source := range args {
		if name := path.Base(source.Text); name != "." && name != ".." {
			inside = append(inside, into.with(strings.TrimSuffix(into.Text, "/")+"/"+name))
		}
	}
	return args, target, inside
}
