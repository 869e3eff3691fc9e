package detect

import (
	"slices"
	"strings"
)

// A Secret is a literal credential: the bytes [Start, End) of the text that was searched.
type Secret struct {
	Start, End int
	// Kind reads well after "a literal": "GitHub token", "password in a URL", "credential".
	Kind string
}

const kindCredential = "credential"

// Secrets returns the literal secrets in a config value, in order and without overlap. name is what
// the value stands under: a variable, a header, the flag before it, or "". References to variables,
// placeholders, paths, booleans and numbers are not secrets.
func Secrets(name, value string) []Secret {
	if found := secretsIn(value); len(found) > 0 {
		return found
	}
	start := span(value, 0, " \t")
	end := start + len(strings.TrimSpace(value[start:]))
	if CredentialName(name) {
		start = afterScheme(value[:end], start)
		if literal(value[start:end]) {
			return []Secret{{start, end, kindCredential}}
		}
	} else if v := value[start:end]; callsItselfSecret(v) || name == "" && opaque(v) {
		return []Secret{{start, end, kindCredential}}
	}
	return nil
}

// Redact returns a line of a config, a command line or a message with its secrets masked.
func Redact(text string) string {
	var b strings.Builder
	last := 0
	for _, s := range secretsIn(text) {
		b.WriteString(text[last:s.Start])
		b.WriteString("[redacted]")
		last = s.End
	}
	return b.String() + text[last:]
}

// CredentialName reports whether a variable, header, flag or key of this name holds a secret.
// The last word decides: API_KEY does, but KEY_FILE, TOKEN_URL and MAX_TOKENS do not.
func CredentialName(name string) bool {
	words := nameWords(name)
	for len(words) > 1 && slices.Contains([]string{"value", "base64", "b64", "json", "prod", "dev", "test", "staging"}, words[len(words)-1]) {
		words = words[:len(words)-1]
	}
	if len(words) == 0 || slices.Contains([]string{"no", "use", "enable", "disable", "require", "allow", "skip", "ask"}, words[0]) {
		return false
	}
	last, before := words[len(words)-1], ""
	if len(words) > 1 {
		before = words[len(words)-2]
	}
	switch last {
	case "key":
		return !slices.Contains([]string{
			"public", "pub", "publishable", "project", "space", "issue", "sort", "primary", "partition", "foreign",
			"cache", "object", "idempotency", "routing", "team", "row", "site", "host", "index", "group",
		}, before)
	case "token":
		return !slices.Contains([]string{"page", "next", "progress", "continuation", "max", "per"}, before)
	case "pwd":
		return before != ""
	case "pass", "pat", "authorization", "bearer", "cookie", "credential", "credentials", "passphrase", "jwt":
		return true
	}
	return slices.ContainsFunc([]string{"password", "passwd", "secret", "token", "apikey", "accesskey", "secretkey", "privatekey"},
		func(end string) bool { return strings.HasSuffix(last, end) })
}

// nameWords splits an identifier in any case style into its lower-case words, less digits that stand alone.
func nameWords(name string) []string {
	var words []string
	for i := 0; i < len(name); i++ {
		if !isLetter(name[i]) {
			continue
		}
		start := i
		for i+1 < len(name) && isAlnum(name[i+1]) && (!isLower(name[i]) || !isUpper(name[i+1])) {
			i++
		}
		words = append(words, strings.ToLower(name[start:i+1]))
	}
	return words
}

// longestValue is the longest harmless value whose inside is searched too, which keeps time linear.
const longestValue = 1024

// secretsIn finds the secrets that their own shape, or the words before them, give away.
func secretsIn(s string) []Secret {
	var found []Secret
	for i := 0; i < len(s); {
		if !isAlnum(s[i]) && s[i] != '-' {
			i++
			continue
		}
		end := word(s, i, "_-")
		secret, ok := tokenAt(s, i)
		if !ok && secret.End-end <= longestValue {
			secret, ok = secretAfter(s, i, end)
		}
		if ok {
			found, end = append(found, secret), secret.End
		} else if secret.End-end > longestValue {
			end = secret.End
		}
		i = max(end, i+1)
	}
	return found
}

// secretAfter returns the secret that the word s[start:end] introduces, or is.
func secretAfter(s string, start, end int) (Secret, bool) {
	name := s[start:end]
	if strings.HasPrefix(s[end:], "://") {
		return urlPassword(s, end+len("://"))
	}
	if callsItselfSecret(name) && (start == 0 || !strings.Contains("/@$", s[start-1:start])) {
		return Secret{start, end, kindCredential}, true
	}
	// Most words are followed by nothing that could be their value.
	gap := span(s, end, `"'\ `+"\t")
	if name[0] != '-' && (gap == len(s) || s[gap] != '=' && s[gap] != ':') {
		return Secret{}, false
	}
	inQuery := start > 0 && (s[start-1] == '?' || s[start-1] == '&')
	if !CredentialName(name) && (!inQuery || !slices.Contains([]string{"sig", "signature", "auth"}, strings.ToLower(name))) {
		return Secret{}, false
	}
	// ${TOKEN:-x} and mcpm:keychain:server/TOKEN name a secret and do not give one.
	if start > 0 && strings.Contains("$/:", s[start-1:start]) || strings.HasSuffix(s[:start], "${") {
		return Secret{}, false
	}
	var at int
	switch {
	case gap < len(s) && (s[gap] == '=' || s[gap] == ':'), name[0] == '-' && gap < len(s) && s[gap] == ',':
		at = span(s, gap+1, " \t")
		if s[gap] == '=' && gap == end && at > gap+1 {
			return Secret{}, false
		}
	case name[0] == '-' && gap > end:
		at = span(s, end, " \t")
	default:
		return Secret{}, false
	}
	stop := " \t\r\n\"'`,;\\"
	quoted := span(s, at, `\`)
	inQuotes := quoted < len(s) && (s[quoted] == '"' || s[quoted] == '\'')
	if inQuotes {
		stop = s[at:quoted+1] + "\r\n"
		at = quoted + 1
	} else if inQuery {
		stop += "&#)"
	}
	from := afterScheme(s, at)
	to := until(s, from, stop)
	value := s[from:to]
	// In a message, "bad token: expired" is prose.
	prose := !inQuotes && from == at && gap < len(s) && s[gap] != '=' && plainWord(value) && name[0] != '-' && name == strings.ToLower(name)
	if value != "" {
		if token, ok := tokenAt(s, from); ok && token.End >= to {
			return token, true
		}
	}
	kind := kindCredential
	if inQuery {
		kind = "credential in a URL"
	}
	return Secret{from, to, kind}, literal(value) && !prose
}

func plainWord(s string) bool {
	return !strings.ContainsFunc(strings.TrimRight(s, ".:)"), func(r rune) bool { return r > 'z' || !isLetter(byte(r)) })
}

// urlPassword returns the password of the URL whose authority starts at s[i].
func urlPassword(s string, i int) (Secret, bool) {
	authority := s[i:until(s, i, "/?# \t\r\n\"'")]
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return Secret{}, false
	}
	// A reference such as ${env:USER} has a colon of its own.
	colon := until(authority[:at], 0, ":{")
	if colon < at && authority[colon] == '{' {
		colon = until(authority[:at], until(authority[:at], colon, "}"), ":")
	}
	user, password := authority[:colon], authority[min(colon+1, at):at]
	if colon == at {
		return Secret{i, i + at, "credential in a URL"}, len(user) >= 20 && random(user) && literal(user)
	}
	// postgres:postgres@localhost is every tutorial's, and hides nothing that the user's name does not give away.
	if host, _, _ := strings.Cut(authority[at+1:], ":"); password == user && len(user) < 20 && (host == "localhost" || host == "127.0.0.1") {
		return Secret{}, false
	}
	return Secret{i + len(user) + 1, i + at, "password in a URL"}, !reference(password) && !placeholder(password)
}

// afterScheme skips the scheme of an Authorization value.
func afterScheme(s string, i int) int {
	for _, scheme := range [...]string{"bearer", "basic", "token", "apikey", "bot"} {
		if rest := s[i:]; hasPrefixFold(rest, scheme+" ") || strings.EqualFold(rest, scheme) {
			return span(s, i+len(scheme), " ")
		}
	}
	return i
}

// callsItselfSecret knows a long phrase such as "my-very-secret-team-token". Names of packages,
// commands and variables are shorter, or in capitals, or say what they are.
func callsItselfSecret(s string) bool {
	if len(s) < 20 || len(s) > 128 || !isLower(s[0]) || word(s, 0, "-") != len(s) || strings.Count(s, "-") < 4 {
		return false
	}
	return CredentialName(s) && !containsAny(s, "mcp", "server") && !placeholder(s)
}

// opaque knows a generated key by its mix of cases and digits, which digests and ids do not have.
func opaque(s string) bool {
	if len(s) < 32 || word(s, 0, "") != len(s) {
		return false
	}
	return s != strings.ToLower(s) && s != strings.ToUpper(s) && strings.ContainsAny(s, "0123456789") && random(s)
}
