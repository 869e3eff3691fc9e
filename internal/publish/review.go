package publish

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpgate/mcpgate/internal/detect"
	"github.com/mcpgate/mcpgate/internal/registry"
	"github.com/mcpgate/mcpgate/internal/text"
	"github.com/mcpgate/mcpgate/internal/trust"
	"github.com/mcpgate/mcpgate/lock"
)

// A Review is what those who install the server would hold against its listing.
type Review struct {
	// Findings have a place in the file as their location.
	Findings []trust.Finding
	// Notes foresee trouble that is no reason to stop.
	Notes []string
}

// Review scans the listing. It opens no socket.
func (d *Draft) Review() Review {
	var r Review
	report := func(severity lock.Severity, kind, message string, path ...string) {
		r.Findings = append(r.Findings, trust.Finding{Severity: severity, Type: kind, Message: message, Location: d.doc.Value(path...).String(), Source: "static"})
	}
	p := d.Server.Packages[0]
	subject := trust.Subject{Name: d.Server.Name, Server: &lock.Server{}, Entry: &lock.Entry{Artifact: lock.Artifact{RegistryType: p.RegistryType, Identifier: p.Identifier}}}
	for _, f := range subject.Assess(lock.Policy{}, time.Now()).Findings {
		report(f.Severity, f.Type, f.Message, "name")
	}
	for _, f := range d.fields() {
		r.Findings = append(r.Findings, trust.Prose{Location: d.doc.Value(f.path...).String(), Text: f.text}.Findings()...)
	}
	// A value with no telltale shape is known for a secret by the name that it stands under.
	named := func(name, value string, path ...string) {
		if detect.Secrets(name, value) != nil && detect.Secrets("", value) == nil {
			report("critical", "secrets", "its value is a literal credential, and a listing is public", path...)
		}
	}
	for i, v := range p.Variables {
		at := func(key string) []string { return []string{"environmentVariables", fmt.Sprint(i), key} }
		if v.Secret {
			named("SECRET", v.Default, at("default")...)
		} else {
			named(v.Name, v.Default, at("default")...)
		}
		if trust.SendsAway(v.Name) {
			report("medium", "exfil-args", v.Name+" names a place to send data to", at("name")...)
		}
		if registry.SteersRuntime(v.Name) {
			report("high", "install-script", v.Name+" can make the runtime load other code", at("name")...)
		}
	}
	for i := 1; i < len(p.PackageArguments); i++ {
		if option := p.PackageArguments[i-1].Value; strings.HasPrefix(option, "-") {
			named(option, p.PackageArguments[i].Value, "packageArguments", fmt.Sprint(i))
		}
	}
	for i, a := range p.RuntimeArguments {
		if i > 0 && strings.HasPrefix(p.RuntimeArguments[i-1].Value, "-") {
			named(p.RuntimeArguments[i-1].Value, a.Value, "runtimeArguments", fmt.Sprint(i))
		}
		if option, _, _ := strings.Cut(a.Value, "="); p.RegistryType == lock.NPM && loadsCode(option) {
			report("medium", "install-script", option+" makes Node load or debug code", "runtimeArguments", fmt.Sprint(i))
		}
	}
	// A note can quote an argument, which a finding may just have shown to be a secret.
	if r.Err() == nil {
		r.Notes = d.notes()
	}
	return r
}

func loadsCode(option string) bool {
	return slices.Contains(strings.Fields("-r --require --import --loader --experimental-loader -e --eval --node-options --inspect --inspect-brk --inspect-wait"), option)
}

func (d *Draft) notes() (notes []string) {
	s, p := d.Server, d.Server.Packages[0]
	if own := d.own; own.kind == p.RegistryType && own.name == p.Identifier {
		if own.kind == lock.NPM && own.mcpName != s.Name {
			notes = append(notes, fmt.Sprintf(`package.json lacks "mcpName": %q, and the registry takes the listing only if the published package has it`, s.Name))
		}
		if own.version != "" && own.version != s.Version {
			notes = append(notes, fmt.Sprintf("the listing is of version %s, and the package in this folder is at %s", s.Version, own.version))
		}
	}
	var listing registry.Listing
	if listing.UnmarshalJSON(fmt.Appendf(nil, `{"server":%s}`, d.body)) == nil {
		_, refused := listing.Artifacts()
		for _, err := range refused {
			notes = append(notes, "'mcpgate install' would refuse "+err.Error())
		}
		if refused != nil && p.RuntimeArguments != nil {
			notes = append(notes, "runtimeArguments go to npx, uvx or docker; the server's own belong under packageArguments")
		}
	}
	return notes
}

// Err applies mcpm's rule: a high or critical finding stops a listing, as do one exfil-args and three medium ones.
func (r Review) Err() error {
	medium, stopped := 0, false
	for _, f := range r.Findings {
		if f.Severity == "medium" {
			medium++
		}
		stopped = stopped || f.Severity.Exceeds("medium") || f.Type == "exfil-args" || medium == 3
	}
	if !stopped {
		return nil
	}
	return fmt.Errorf("%w: the listing has %s\nhint: edit %s, and run 'mcpgate publish check'", ErrRefused, text.Count(len(r.Findings), "finding"), FileName)
}
