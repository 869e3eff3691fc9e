package lock

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/mcpgate/mcpgate/finding"
	"github.com/mcpgate/mcpgate/internal/text"
)

// ClientIDs are the names by which a manifest knows clients.
var ClientIDs = []string{"claude-code", "claude-desktop", "codex", "copilot-cli", "cursor", "gemini-cli", "opencode", "vscode", "windsurf"}

// A validator gathers what is wrong with a manifest whose shape is right.
type validator struct {
	doc  *Doc
	errs []error
}

func (v *validator) fault(span finding.Span, hint, format string, args ...any) {
	v.errs = append(v.errs, finding.BadInput(span, fmt.Sprintf(format, args...), hint))
}

func (m *Manifest) validate() error {
	v := &validator{doc: m.Doc}
	switch m.Version {
	case ManifestVersion:
	case "":
		v.fault(v.doc.Key("version"), `begin the file with: version: "1"`, "the manifest has no version")
	default:
		v.fault(v.doc.Value("version"), `write version: "1", or use a newer mcpgate`, "unknown manifest version %q", m.Version)
	}
	v.clients(m.Clients, "clients")
	v.policy(m.Policy)
	for _, name := range m.Names() {
		v.server(name, m.Servers[name])
	}
	for i, w := range m.Waivers {
		v.waiver(strconv.Itoa(i), w)
	}
	if len(v.errs) == 0 {
		v.entryNames(m)
	}
	return errors.Join(v.errs...)
}

func (v *validator) clients(ids []string, at ...string) {
	for i, id := range ids {
		v.client(id, v.doc.Value(append(at, strconv.Itoa(i))...))
	}
}

func (v *validator) client(id string, span finding.Span) {
	if !slices.Contains(ClientIDs, id) {
		v.fault(span, fmt.Sprintf("did you mean %q? The clients are %s", text.Nearest(id, ClientIDs), strings.Join(ClientIDs, ", ")),
			"unknown client %q", id)
	}
}

func (v *validator) policy(p Policy) {
	if p.MinTrustScore < 0 || p.MinTrustScore > 100 {
		v.fault(v.doc.Value("policy", "minTrustScore"), "give a percentage, from 0 to 100", "minTrustScore is out of range")
	}
	if p.MinReleaseAgeHours != nil && *p.MinReleaseAgeHours < 0 {
		v.fault(v.doc.Value("policy", "minReleaseAgeHours"), "give 0 or more hours", "minReleaseAgeHours is negative")
	}
	if p.Cedar != "" && (!fs.ValidPath(path.Clean(p.Cedar)) || strings.ContainsAny(p.Cedar, `\:`)) {
		v.fault(v.doc.Value("policy", "cedar"), "give a path inside the project, with forward slashes", "the policy %q is outside the project", p.Cedar)
	}
}

func (v *validator) waiver(index string, w Waiver) {
	if w.Rule == "" || strings.TrimSpace(w.Reason) == "" || w.Expires == "" {
		v.fault(v.doc.Value("waivers", index), "write {rule: RULE, reason: WHY, expires: YYYY-MM-DD}", "a waiver needs a rule, a reason and an expiry")
	}
}

func (v *validator) server(name string, s *Server) {
	key := v.doc.Key("servers", name)
	if err := CheckName(name); err != nil {
		v.fault(key, "rename the server", "%q cannot name a server: %v", text.Clip(name, 80), err)
		return
	}
	if s == nil || s.Kind() == Registry && s.Unmanaged == "" && (s.Version == "" || !IsRegistryName(name)) {
		v.fault(key, "add npm:, pypi:, oci:, url: or command:, or use a name from the MCP Registry (io.github.owner/name) with a version:",
			"server %q has no source", name)
		return
	}
	v.clients(s.Clients, "servers", name, "clients")
	for _, client := range slices.Sorted(maps.Keys(s.Overrides)) {
		v.client(client, v.doc.Key("servers", name, "overrides", client))
	}
	if kinds := s.kinds(); len(kinds) > 1 {
		v.fault(v.doc.Key("servers", name, string(kinds[1])), "keep one of them", "server %q has both %s and %s", name, kinds[0], kinds[1])
		return
	}
	if s.Unmanaged != "" {
		return
	}
	if err := CheckTarget(s.Kind(), s.Target()); err != nil {
		v.fault(v.doc.Value("servers", name, string(s.Kind())), targetHints[s.Kind()], "server %q: %v", name, err)
	}
	for i, requirement := range s.With {
		if !plainRequirement(requirement) {
			v.fault(v.doc.Value("servers", name, "with", strconv.Itoa(i)), "give a package's name, and a version or range if you like",
				"server %q asks for a requirement that no registry can pin", name)
		}
	}
	v.setup(s.Kind(), s.Setup, "servers", name)
	for _, client := range slices.Sorted(maps.Keys(s.Overrides)) {
		v.setup(s.Kind(), s.Overrides[client], "servers", name, "overrides", client)
	}
}

// onlyFor lists the keys that mean something for some kinds only. A key that is ignored in silence
// would leave its author believing in it.
var onlyFor = []struct {
	keys  []string
	kinds []Kind
}{
	{[]string{"version"}, []Kind{Registry, NPM, PyPI, OCI}},
	{[]string{"bin", "with", "allowScripts"}, []Kind{Registry, NPM, PyPI}},
	{[]string{"extras", "python"}, []Kind{Registry, PyPI}},
	{[]string{"engine", "engineArgs"}, []Kind{Registry, OCI}},
	{[]string{"transport", "headers", "oauth"}, []Kind{Registry, URL}},
	{[]string{"args", "cwd"}, []Kind{Registry, NPM, PyPI, OCI, Command}},
}

func (v *validator) setup(kind Kind, s Setup, at ...string) {
	under := func(keys ...string) []string { return slices.Concat(at, keys) }
	for _, rule := range onlyFor {
		for _, key := range rule.keys {
			if !slices.Contains(rule.kinds, kind) && v.doc.Has(under(key)...) {
				v.fault(v.doc.Key(under(key)...), "remove it", "%s means nothing for a server from %s", key, kind)
			}
		}
	}
	if err := CheckName(s.As); s.As != "" && err != nil {
		v.fault(v.doc.Value(under("as")...), "choose another name", "%q cannot name an entry: %v", text.Clip(s.As, 80), err)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		switch env := s.Env[name]; {
		case name == "" || strings.ContainsAny(name, "= ") || strings.ContainsFunc(name, text.Hidden):
			v.fault(v.doc.Key(under("env", name)...), "write NAME: value", "this is not a variable's name")
		case env.Value != nil && env.Default != nil:
			v.fault(v.doc.Key(under("env", name, "default")...), "keep one of them", "%s has both a value and a default", name)
		}
	}
}

// entryNames finds two servers that would be written over each other in one client's config.
func (v *validator) entryNames(m *Manifest) {
	names := m.Names()
	for _, client := range ClientIDs {
		owners := map[string]string{}
		for _, name := range names {
			s := m.Servers[name]
			if !s.Serves(client) {
				continue
			}
			entry := cmp.Or(s.Overrides[client].As, s.As, name)
			if other, taken := owners[entry]; taken {
				v.fault(v.doc.Key("servers", name), "give each its own clients:, or another as:",
					"servers %q and %q would both be %q in %s", other, name, entry, client)
				return
			}
			owners[entry] = name
		}
	}
}

var targetHints = map[Kind]string{
	NPM:  "give the package's name alone, and its version under version:",
	PyPI: "give the package's name alone, with version: and extras: beside it",
	OCI:  "give the image without tag or digest, and those under version:",
	URL:  "use https://, or http:// for this machine only",
}

// Compiled at first use, because the hook pays for start-up on every tool call.
var (
	npmName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(@\w[\w.~-]*/[\w.~-]+|[A-Za-z0-9][\w.~-]*)$`) })
	pypiName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$`) })
	ociName  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w[\w.-]*(:\d+)?/)?[a-z0-9][a-z0-9._/-]*$`) })
)

// CheckTarget returns an error if target cannot be a package, image or URL of that kind.
// The error does not repeat the target, which may hold a secret.
func CheckTarget(kind Kind, target string) error {
	dots := slices.Contains(strings.Split(target, "/"), "..")
	switch {
	case kind == NPM && (dots || !npmName().MatchString(target)):
		return errors.New("not the name of an npm package")
	case kind == PyPI && !pypiName().MatchString(target):
		return errors.New("not the name of a PyPI package")
	case kind == OCI && (dots || !ociName().MatchString(target)):
		return errors.New("not the name of an image")
	case kind == URL && !strings.Contains(target, "${"): // one with variables is checked once they are expanded
		return CheckURL(target)
	}
	return nil
}

// CheckURL returns an error unless address is https, or http to this machine.
func CheckURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return errors.New("not an https:// address")
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "http" && !ip.IsLoopback() && !strings.EqualFold(u.Hostname(), "localhost") {
		return errors.New("plain http to another machine can be read and changed on the way")
	}
	return nil
}

// IsRegistryName reports whether name has the form of one in the MCP Registry.
func IsRegistryName(name string) bool {
	namespace, rest, ok := strings.Cut(name, "/")
	plain := func(r rune) bool { return isNameRune(r) || r == '.' || r == '-' }
	return ok && namespace != "" && rest != "" && strings.TrimFunc(namespace+rest, plain) == ""
}

// plainRequirement reports whether s names a registry's package, and not an option, a path or an address.
func plainRequirement(s string) bool {
	unscoped := s
	if strings.HasPrefix(s, "@") {
		_, unscoped, _ = strings.Cut(s, "/")
	}
	return unscoped != "" && isNameRune(rune(unscoped[0])) && !strings.ContainsAny(unscoped, `/\:`) && !strings.ContainsFunc(s, text.Hidden)
}
