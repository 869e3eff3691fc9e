package detect

import (
	"bytes"
	"slices"
	"strings"

	"github.com/mcpgate/mcpgate/internal/frame"
)

// arguments inspects a call's arguments, each value by what its key says it should be.
func (s *scan) arguments(arguments []byte) {
	s.target = ToolCallArgs
	var key, tail []byte
	for quoted, isKey := range frame.Strings(arguments) {
		if s.quoted(quoted); isKey {
			key = quoted
			continue
		}
		s.current = quoted
		r := roleOf(frame.Text(key))
		if r == roleProse && len(quoted) > 1024 { // spares a file's content two copies
			tail = nil
			continue
		}
		value := frame.Unquote(quoted)
		// A token may be split between two fields.
		if len(tail) > 0 && len(tail) < 64 {
			s.joined = append(append(s.joined[:0], tail...), value[:min(len(value), 128)]...)
			s.credential(s.joined, 0, 1)
		}
		if tail = nil; !bytes.ContainsRune(value, ' ') {
			tail = value
		}
		if !inert(quoted[1 : len(quoted)-1]) {
			s.argument(r, string(s.layers[0].text), string(value))
		}
	}
}

// A role is what an argument's name says that it holds.
type role int

const (
	roleOther role = iota
	roleProse
	rolePattern
	roleCommand
	roleName
	rolePath
	roleID
	roleTable
)

func roleOf(key string) role {
	words := nameWords(key)
	if len(words) == 0 {
		return roleOther
	}
	last := strings.TrimSuffix(words[len(words)-1], "s")
	if last == "name" && len(words) > 1 {
		if r := roleOf(words[len(words)-2]); r >= rolePath {
			return r
		}
	}
	switch last {
	case "table", "tablename", "column", "database", "db", "schema", "collection", "keyspace", "dataset", "view":
		return roleTable
	case "id", "uuid", "identifier", "number", "num", "port", "pid", "sha", "hash", "commit", "ref", "revision", "branch", "tag", "slug", "owner",
		"repo", "repository", "namespace", "pod", "container", "deployment", "resource", "host", "hostname", "domain", "ip", "package", "username":
		return roleID
	case "path", "file", "filename", "filepath", "dir", "directory", "folder", "cwd", "source", "src", "destination", "dest", "target":
		return rolePath
	case "name":
		return roleName
	case "command", "cmd", "script", "arg", "argv":
		return roleCommand
	case "content", "text", "body", "message", "description", "title", "comment", "prompt", "thought", "query", "code", "string",
		"str", "summary", "note", "observation", "diff", "patch":
		return roleProse
	case "pattern", "glob", "exclude", "ignore":
		return rolePattern
	}
	return roleOther
}

// argument takes a value twice, since decoding spoils a Windows path and finds a disguised one.
func (s *scan) argument(r role, decoded, value string) {
	if r == rolePattern || r == roleProse && strings.ContainsAny(value, " \n") {
		return
	}
	if r == roleCommand || r == rolePath || strings.Count(value, " ") < 4 {
		for field := range strings.FieldsFuncSeq(value+" "+decoded, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=@;|<>(),", r) }) {
			if store := credentialStore(field); store != "" {
				s.report(sigPath, store, false)
			} else if r != roleCommand && climbs(field) {
				s.report(sigPath, field, false)
			}
		}
	}
	// A "source" or "file" of several lines is code, not a path.
	if r < roleName || strings.Count(value, "\n") > 1 || len(value) > 4096 {
		return
	}
	switch {
	case r == roleTable && querySyntax(strings.ToLower(value)):
		s.report(sigQuery, value, false)
	case shellSyntax(value, r == roleName), r == roleID && numberThenWord(value):
		s.report(sigShell, value, false)
	case r == roleID && injectedTautology(strings.ToLower(value)):
		s.report(sigQuery, value, false)
	case optionSyntax(value, r):
		s.report(sigFlag, value, false)
	}
}

// climbs reports whether a path goes up further than projects are deep, or up to the system's folders.
func climbs(path string) bool {
	path = strings.ReplaceAll(path, `\`, "/")
	return strings.Count(path, "../") >= 6 || containsAny(path, "../../etc/", "../../root/", "../../proc/")
}

// shellSyntax wants a command after the operator: names and paths do hold ';', '|' and '$'.
func shellSyntax(value string, freeText bool) bool {
	for i := range len(value) {
		substitution := strings.HasPrefix(value[i:], "$(") || value[i] == '`' && strings.Contains(value[i+1:], "`")
		if !substitution && !strings.Contains(";|&\n", value[i:i+1]) {
			continue
		}
		start := span(value, i+1, "( \t")
		end := word(value, start, "./_-")
		command, rest := value[start:end], value[span(value, end, " "):]
		if strings.HasPrefix(rest, "=") || freeText && value[i] == '`' {
			continue
		}
		operand := rest != "" && strings.Contains("-/~$>", rest[:1]) || strings.HasPrefix(rest, "http")
		switch command {
		case "curl", "wget", "whoami", "rm", "nc", "ncat", "netcat", "bash", "sh", "zsh", "powershell", "pwsh", "chmod", "chown", "sudo",
			"uname", "printenv", "nslookup", "mkfifo", "base64", "calc", "calc.exe", "cmd", "cmd.exe", "eval", "exec", "scp", "ssh":
			if !freeText || operand || substitution || value[i] != '&' && rest == "" {
				return true
			}
		case "cat", "ls", "id", "echo", "touch", "sleep", "ping", "kill", "env", "python", "python3", "node", "perl", "ruby", "php",
			"cp", "mv", "dd", "tee", "tar", "git", "npm", "npx", "open", "pwd", "mkdir", "reboot", "shutdown", "kubectl", "docker":
			if operand || substitution || !freeText && (value[i] != '&' || i > 0 && value[i-1] == '&') {
				return true
			}
		default:
			if !freeText && (strings.HasPrefix(command, "/bin/") || strings.HasPrefix(command, "/usr/bin/") ||
				value[i] == '$' && command == strings.ToLower(command) || isLetter(byteAt([]byte(command), 0)) && strings.HasSuffix(value[:i+1], "&&")) {
				return true
			}
		}
	}
	return false
}

// numberThenWord knows "12; reboot" whatever the command is. A composite id, such as "12|a", has no space.
func numberThenWord(value string) bool {
	end := span(value, 0, "0123456789")
	operator := span(value, end, " ")
	start := span(value, operator, ";|& ")
	return end > 0 && start > operator && start < len(value) && isLower(value[start]) && strings.Contains(value[operator:], " ")
}

func querySyntax(value string) bool {
	if strings.HasPrefix(value, "{") {
		return false // a "schema" in JSON
	}
	for i := range len(value) {
		if value[i] == ';' || value[i] == '|' {
			start := span(value, i+1, " \t\n.")
			if slices.Contains([]string{
				"drop", "delete", "select", "insert", "update", "alter", "create", "truncate", "exec", "grant", "attach", "copy", "set", "show",
				"project", "take", "where", "union", "extend", "summarize", "evaluate", "join", "limit", "count", "getschema",
			}, value[start:word(value, start, "_")]) {
				return true
			}
		}
	}
	return injectedTautology(value) || containsAny(value, "/*", "'--", "' --", ";--", "; --", " //") || strings.HasSuffix(value, " --")
}

func injectedTautology(value string) bool {
	return containsAny(value, " union select ", " union all select ", "' or '", " or 1=1", `" or "`, "; drop table", ";drop table")
}

// optionSyntax finds a long option where a name should be. Free names and paths need one with a value.
func optionSyntax(value string, r role) bool {
	fields := strings.Fields(value)
	for i, field := range fields {
		if name, ok := strings.CutPrefix(field, "--"); ok && name != "" && isLetter(name[0]) {
			pathFollows := i+1 < len(fields) && strings.ContainsAny(fields[i+1], "/:")
			if r >= roleID || (strings.Contains(name, "=") || pathFollows) && (r == rolePath || i <= 1) {
				return true
			}
		}
	}
	return r == roleID && strings.HasPrefix(value, "-oProxyCommand")
}

// credentialStore returns the part of a path that makes it a place where secrets are kept, or "".
func credentialStore(path string) string {
	if !strings.ContainsAny(path, "._/") {
		return ""
	}
	path = "/" + strings.TrimRight(strings.ToLower(strings.ReplaceAll(path, `\`, "/")), "./")
	base := path[strings.LastIndexByte(path, '/')+1:]
	if strings.HasSuffix(base, ".pub") || containsAny(base, "example", "sample", "template", ".dist") {
		return ""
	}
	switch base {
	case ".env", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".bash_history",
		".zsh_history", "mcp.json", ".mcp.json", "mcp_config.json", "claude_desktop_config.json", ".claude.json", "credentials.json",
		".credentials.json", "wallet.dat", "authorized_keys", ".htpasswd", ".vault-token", "secrets.json", "secrets.yaml", "secrets.txt",
		"passwords.txt", "application_default_credentials.json":
		return base
	}
	if strings.HasPrefix(base, ".env.") {
		return base
	}
	path += "/"
	for _, store := range [...]string{
		"/.ssh/", "/.aws/", "/.gnupg/", "/.azure/", "/.kube/config/", "/.docker/config.json/", "/.config/gcloud/", "/.config/gh/", "/.mcpm/keys/",
		"/etc/shadow/", "/etc/passwd/", "/etc/sudoers/", "/proc/self/environ/", "/library/keychains/", "/run/secrets/", "/system32/config/",
	} {
		if strings.Contains(path, store) {
			return strings.Trim(store, "/")
		}
	}
	return ""
}
