package detect

import "strings"

// A vendor is a family of tokens that announce themselves with a prefix.
type vendor struct {
	prefix string
	// least is the shortest body that follows the prefix.
	least int
	// extra are the body's characters besides letters and digits.
	extra string
	kind  string
}

// Of two prefixes that start alike, the longer comes first.
var vendors = [...]vendor{
	{"ghp_", 30, "", "GitHub token"},
	{"gho_", 30, "", "GitHub token"},
	{"ghu_", 30, "", "GitHub token"},
	{"ghs_", 30, "", "GitHub token"},
	{"ghr_", 30, "", "GitHub token"},
	{"github_pat_", 30, "_", "GitHub token"},
	{"glpat-", 20, "_-", "GitLab token"},
	{"sk-ant-", 24, "_-", "Anthropic key"},
	{"sk-", 24, "_-", "API key"},
	{"sk_live_", 16, "", "Stripe key"},
	{"sk_test_", 16, "", "Stripe key"},
	{"rk_live_", 16, "", "Stripe key"},
	{"whsec_", 24, "+/", "webhook secret"},
	{"xoxb-", 16, "-", "Slack token"},
	{"xoxp-", 16, "-", "Slack token"},
	{"xoxa-", 16, "-", "Slack token"},
	{"xoxr-", 16, "-", "Slack token"},
	{"xoxs-", 16, "-", "Slack token"},
	{"xapp-", 24, "-", "Slack token"},
	{"AKIA", 16, "", "AWS access key"},
	{"ASIA", 16, "", "AWS access key"},
	{"AIza", 35, "_-", "Google API key"},
	{"GOCSPX-", 24, "_-", "Google client secret"},
	{"ya29.", 30, "_-", "Google access token"},
	{"npm_", 36, "", "npm token"},
	{"pypi-", 50, "_-", "PyPI token"},
	{"hf_", 30, "", "Hugging Face token"},
	{"gsk_", 40, "", "Groq key"},
	{"xai-", 40, "", "xAI key"},
	{"pplx-", 40, "", "Perplexity key"},
	{"tvly-", 24, "-", "Tavily key"},
	{"ntn_", 36, "", "Notion token"},
	{"lin_api_", 32, "", "Linear key"},
	{"figd_", 32, "_-", "Figma token"},
	{"sbp_", 36, "", "Supabase token"},
	{"sntrys_", 40, "_+/=", "Sentry token"},
	{"sntryu_", 40, "", "Sentry token"},
	{"dop_v1_", 40, "", "DigitalOcean token"},
	{"dckr_pat_", 24, "_-", "Docker token"},
	{"shpat_", 32, "", "Shopify token"},
	{"glsa_", 32, "_", "Grafana token"},
	{"ATATT3", 40, "_-=", "Atlassian token"},
	{"SG.", 60, "_-.", "SendGrid key"},
	{"hvs.", 24, "_-", "Vault token"},
	{"eyJ", 40, "_-.", kindJWT},
}

const (
	kindJWT        = "JSON web token"
	kindPrivateKey = "private key"
	kindBearer     = "bearer token"
)

// tokenAt returns the vendor token, private key or bearer value that starts at s[i], if one does.
// Otherwise End is where a search should go on, so that a long word is not read again and again.
func tokenAt(s string, i int) (Secret, bool) {
	rest := s[i:]
	if strings.HasPrefix(rest, "-----BEGIN ") {
		return privateKeyAt(s, i)
	}
	if hasPrefixFold(rest, "bearer ") {
		start := span(s, i+len("bearer"), " ")
		end := word(s, start, "_-.~+/=")
		end = start + len(strings.TrimRight(s[start:end], "."))
		return Secret{start, end, kindBearer}, end-start >= 16 && random(s[start:end])
	}
	for k := range vendors {
		v := &vendors[k]
		if rest[0] != v.prefix[0] || !strings.HasPrefix(rest, v.prefix) {
			continue
		}
		end := word(s, i+len(v.prefix), v.extra)
		body := strings.TrimRight(s[i+len(v.prefix):end], ".")
		ok := len(body) >= v.least && random(body)
		switch v.kind {
		case kindJWT:
			ok = ok && strings.Count(body, ".") == 2 && strings.Contains(body, ".eyJ")
		case "API key": // "sk-" starts the names of SSH's algorithms too
			ok = ok && (body != strings.ToLower(body) || strings.Count(body, "-") < 3)
		case "AWS access key":
			ok = len(body) == v.least && body == strings.ToUpper(body) && !sample(body) &&
				(v.prefix == "AKIA" || random(body))
		}
		return Secret{i, i + len(v.prefix) + len(body), v.kind}, ok
	}
	return Secret{End: i}, false
}

// privateKeyAt wants key material after the PEM header, since code that parses keys names the header too.
func privateKeyAt(s string, i int) (Secret, bool) {
	head := s[i:min(len(s), i+64)]
	n := strings.Index(head, "PRIVATE KEY")
	if n < 0 {
		return Secret{End: i}, false
	}
	start := span(s, i+n+len("PRIVATE KEY"), " BLOCK-")
	end := word(s, start, "+/=\r\n\t \\:,-")
	if n := strings.Index(s[start:end], "-----"); n >= 0 {
		end = start + n
	}
	for line := range strings.FieldsSeq(s[start:end]) {
		if len(line) >= 16 && !sample(line) {
			return Secret{i, end, kindPrivateKey}, true
		}
	}
	return Secret{End: end}, false
}

// random reports whether s looks generated, rather than like words or a documented example.
func random(s string) bool {
	var digits, turns int
	for i := range len(s) {
		if isDigit(s[i]) {
			digits++
		}
		if i > 0 && isLower(s[i-1]) && isUpper(s[i]) {
			turns++
		}
	}
	return (digits >= 2 || turns*6 >= len(s)) && !sample(s)
}

// sample reports whether s is what documentation writes in place of a token.
func sample(s string) bool {
	s = strings.ToLower(s)
	return containsAny(s, "example", "xxxx", "your", "placeholder", "redacted", "changeme", "00000000")
}

// word returns the end of the run of letters, digits and extra characters at s[i].
func word(s string, i int, extra string) int {
	for i < len(s) && (isAlnum(s[i]) || strings.IndexByte(extra, s[i]) >= 0) {
		i++
	}
	return i
}

// span returns the end of the run of the given characters at s[i].
func span(s string, i int, chars string) int {
	return len(s) - len(strings.TrimLeft(s[i:], chars))
}

// until returns the place of the first of the given characters from s[i] on, or the end of s.
func until(s string, i int, chars string) int {
	if n := strings.IndexAny(s[i:], chars); n >= 0 {
		return i + n
	}
	return len(s)
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isLetter(c) || isDigit(c) }
