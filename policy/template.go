package policy

import (
	"embed"
	"fmt"
	"strings"

	"github.com/mcpgate/mcpgate/internal/text"
)

//go:embed templates/*.cedar
var templates embed.FS

// Schema declares, in Cedar's schema language, the entities and attributes that rules can use.
//
//go:embed schema.cedarschema
var Schema string

// Templates lists the names that [Template] knows.
func Templates() []string { return []string{"starter", "research", "development", "production"} }

// Template returns the text of a ready-made policy: its own rules, then the guards that all share.
func Template(name string) ([]byte, error) {
	own, err := templates.ReadFile("templates/" + name + ".cedar")
	if err != nil || name == "guards" {
		return nil, fmt.Errorf("unknown template %q\nhint: choose one of %s", name, strings.Join(Templates(), ", "))
	}
	guards, err := templates.ReadFile("templates/guards.cedar")
	return text.LF(append(append(own, '\n'), guards...)), err
}
