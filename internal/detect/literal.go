package detect

import (
	"path"
	"slices"
	"strings"
)

// literal reports whether a value that stands where a secret would is one.
func literal(v string) bool {
	return len(v) >= 4 && v[0] != '-' && !reference(v) && !placeholder(v) && !setting(v) && !location(v)
}

// reference reports whether v takes its value from elsewhere, in any client's or shell's spelling.
func reference(v string) bool {
	if containsAny(v, "${", "$(", "{{", "{env:", "{file:", "mcpm:keychain:", "op://", "process.env", "os.environ") {
		return true
	}
	if name, ok := strings.CutPrefix(v, "$"); ok {
		return hasPrefixFold(name, "env:") || name != "" && !isDigit(name[0]) && word(name, 0, "_") == len(name)
	}
	return len(v) > 2 && v[0] == '%' && v[len(v)-1] == '%' || strings.HasPrefix(v, "env:")
}

// placeholder reports whether v asks to be replaced.
func placeholder(v string) bool {
	if v == "" || strings.Contains("<[{", v[:1]) && !strings.Contains(v, `":`) || containsAny(v, "...", "…", "***") {
		return true
	}
	// A name in capitals, such as API_KEY, stands for its value.
	if v == strings.ToUpper(v) && word(v, 0, "_") == len(v) && CredentialName(v) {
		return true
	}
	words := nameWords(v)
	if len(words) == 0 {
		return false
	}
	if whole := strings.Join(words, ""); strings.Contains(whole, "xxxx") || slices.Contains([]string{
		"changeme", "changeit", "todo", "tbd", "example", "dummy", "test", "password", "pass", "secret", "token", "key", "apikey",
	}, whole) && !strings.ContainsAny(v, "0123456789") {
		return true
	}
	return slices.ContainsFunc(words, func(w string) bool {
		return strings.HasPrefix(w, "your") || slices.Contains([]string{"xxx", "here", "placeholder", "replace", "replaceme", "insert", "redacted"}, w)
	})
}

// setting reports whether v is a boolean, a number or the like.
func setting(v string) bool {
	return span(v, 0, "0123456789.") == len(v) || slices.Contains([]string{
		"true", "false", "yes", "none", "null", "auto", "default", "required", "optional", "enabled", "disabled", "include", "omit",
	}, strings.ToLower(strings.TrimRight(v, "}])")))
}

// location reports whether v is a path or an address.
func location(v string) bool {
	if v[0] == '/' {
		// Base64 can start with a slash too.
		return len(v) < 32 || strings.ContainsAny(v, "._- ") || !random(v)
	}
	for _, prefix := range [...]string{"./", "../", "~/", `.\`, `..\`, `~\`, `\\`, "http://", "https://", "file:", "$HOME", "%"} {
		if strings.HasPrefix(v, prefix) {
			return true
		}
	}
	return v[1] == ':' && (v[2] == '\\' || v[2] == '/') ||
		slices.Contains([]string{".json", ".pem", ".key", ".txt", ".env", ".p12", ".p8", ".yaml", ".yml", ".toml"}, path.Ext(v))
}
