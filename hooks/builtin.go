package hooks

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// applyPatch stands for a tool whose input is a patch. It never leaves the package.
	applyPatch = "apply_patch"
	// maxTargets bounds the files or URLs of one call, each of which is judged.
	maxTargets = 10_000
)

// builtin returns the vocabulary's name for a client's own tool, or "". It goes by client, because
// one client's built-in name can be a server's tool in another.
func builtin(client Client, tool string) string {
	switch tool {
	case "Bash", "Read", "Write", "Edit", "Glob", "Grep", "WebFetch", "WebSearch", applyPatch:
		return tool
	case "PowerShell":
		return "Bash"
	case "MultiEdit", "NotebookEdit":
		return "Edit"
	}
	var names string
	switch client {
	case ClaudeCode:
		names = "Monitor=Bash exec=Bash"
	case Codex:
		names = "view_image=Read spawn_agent=Agent"
	case Gemini:
		names = "run_shell_command=Bash read_file=Read read_many_files=Read write_file=Write replace=Edit glob=Glob " +
			"list_directory=Glob grep_search=Grep search_file_content=Grep web_fetch=WebFetch google_web_search=WebSearch invoke_agent=Agent"
	case Copilot:
		names = "bash=Bash powershell=Bash view=Read create=Write edit=Edit glob=Glob grep=Grep rg=Grep " +
			"web_fetch=WebFetch web_search=WebSearch task=Agent Task=Agent"
	case VSCode:
		names = "run_in_terminal=Bash read_file=Read create_file=Write create_directory=Write replace_string_in_file=Edit " +
			"multi_replace_string_in_file=Edit insert_edit_into_file=Edit edit_notebook_file=Edit file_search=Glob list_dir=Glob " +
			"grep_search=Grep fetch_webpage=WebFetch runSubagent=Agent"
	case Cursor:
		names = "Shell=Bash Delete=Write Task=Agent"
	case Windsurf:
		names = "run_command=Bash read_code=Read write_code=Write"
	case OpenCode:
		names = "bash=Bash read=Read write=Write edit=Edit multiedit=Edit patch=apply_patch glob=Glob list=Glob grep=Grep " +
			"webfetch=WebFetch websearch=WebSearch task=Agent"
	}
	for pair := range strings.FieldsSeq(names) {
		if theirs, ours, _ := strings.Cut(pair, "="); theirs == tool {
			return ours
		}
	}
	return ""
}

// workDirField names the field of a shell call that moves it to another folder.
func workDirField(client Client) string {
	switch client {
	case Gemini:
		return "dir_path"
	case OpenCode:
		return "workdir"
	case Cursor:
		return "working_directory"
	case Windsurf:
		return "cwd"
	}
	return ""
}

// builtinCalls maps a client's own tool to at least one call. raw is input as JSON.
func builtinCalls(client Client, tool string, input object, raw jsontext.Value) ([]Call, error) {
	name := builtin(client, tool)
	if name == applyPatch || name == "Edit" && strings.HasPrefix(input.text("input"), patchMark) {
		return patchCalls(input)
	}
	// The target is the field that says what the call acts on. Every spelling that the input has is
	// judged, so a harmless value under one cannot stand in for the one that the client reads.
	var spellings []string
	switch name {
	case "Bash":
		spellings = []string{"command", "command_line"}
	case "Read", "Write", "Edit":
		spellings = []string{"file_path", "path", "filePath", "notebook_path", "absolute_path", "target_file", "dirPath", "paths", "include"}
	case "Glob", "Grep":
		spellings = []string{"path", "dir_path", "file_path", "target_directory", "paths"}
	case "WebFetch":
		spellings = []string{"url", "urls"}
	default:
		return []Call{{cmp.Or(name, tool), raw}}, nil
	}
	rest, renamed := renameFields(name, input.without(spellings...))
	target := spellings[0]
	if !renamed && len(rest) == len(input)-1 && input.get(target).Kind() == '"' && client != Gemini && client != VSCode {
		return []Call{{name, raw}}, nil
	}

	var targets []string
	for _, spelling := range spellings {
		targets = append(targets, texts(input.get(spelling))...)
	}
	if name == "WebFetch" && client == Gemini {
		targets = append(targets, urlsIn(input.text("prompt"))...)
	}
	var calls []Call
	if name == "Edit" && input.has("replacements") {
		for _, edit := range elements(input.get("replacements")) {
			fields, _ := parseObject(edit) // what is not an object names no file
			more, err := builtinCalls(client, name, fields.without("replacements"), edit)
			if calls = append(calls, more...); err != nil || len(calls) > maxTargets {
				return nil, cmp.Or(err, errTooMany())
			}
		}
	}
	if len(targets) > maxTargets || len(targets) > 1 && len(targets)*len(raw) > maxCopied {
		return nil, errTooMany()
	}
	for i, value := range targets {
		if !slices.Contains(targets[:i], value) {
			calls = append(calls, Call{name, slices.Insert(slices.Clone(rest), 0, member{target, quote(value)}).json()})
		}
	}
	if calls != nil {
		return calls, nil
	}
	if value := input.get(target); value != nil && value.Kind() != '"' {
		return nil, fmt.Errorf("the %s of this %s call is not text", target, name)
	}
	return []Call{{name, append(input.only(target), rest...).json()}}, nil
}

// maxCopied bounds the bytes that the calls for the targets of one input take together.
const maxCopied = 256 << 20

func errTooMany() error {
	return fmt.Errorf("the call names too many files or URLs to judge (the limit is %d, or fewer in a large input)", maxTargets)
}

// renameFields gives the fields other than the target Claude Code's names. A client's own spelling
// replaces a field that has that name already, since the client reads its own.
func renameFields(tool string, input object) (out object, renamed bool) {
	out = input
	for _, m := range input {
		var ours string
		switch m.name {
		case "file_text", "contents":
			ours = "content"
		case "old_str", "oldString":
			ours = "old_string"
		case "new_str", "newString", "new_source", "code":
			ours = "new_string"
		case "replaceAll":
			ours = "replace_all"
		case "include", "include_pattern", "includePattern":
			if tool == "Grep" {
				ours = "glob"
			}
		case "query", "glob_pattern":
			if tool == "Glob" || tool == "Grep" {
				ours = "pattern"
			}
		}
		if ours != "" {
			out, renamed = out.without(m.name).with(ours, m.value), true
		}
	}
	return out, renamed
}

// urlsIn finds the addresses in the free text that Gemini's fetch tool takes.
func urlsIn(prompt string) []string {
	var urls []string
	for word := range strings.FieldsFuncSeq(prompt, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }) {
		if scheme, _, found := strings.Cut(word, "://"); found {
			start := len(strings.TrimRightFunc(scheme, unicode.IsLetter))
			urls = append(urls, strings.TrimRight(word[start:], `.,;:!?)>"'`+"`"))
		}
	}
	return urls
}
