package home

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpgate/mcpgate/internal/safefile"
	"github.com/mcpgate/mcpgate/internal/text"
)

// aliasFile is mcpm's, in its format, so that both tools have the same aliases.
const aliasFile = "aliases.json"

// Aliases returns this user's short names for servers.
func Aliases() (map[string]string, error) {
	path, data, err := Read(aliasFile)
	var aliases map[string]string
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]string{}, nil
	} else if err != nil {
		return nil, err
	} else if err := text.Unmarshal(data, &aliases); err != nil {
		return nil, fmt.Errorf("%s is not a JSON object of names: %w\nhint: mend it, or delete it", path, err)
	}
	if aliases == nil {
		aliases = map[string]string{}
	}
	return aliases, nil
}

// CheckAlias returns an error unless mcpm would take the word for an alias.
func CheckAlias(alias string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	if alias == "" || len(alias) > 64 || strings.Trim(alias, allowed) != "" || alias == "__proto__" {
		return fmt.Errorf("%q cannot be an alias\nhint: use up to 64 letters, digits, _ and -", text.Clip(alias, 80))
	}
	return nil
}

// SetAlias makes an alias stand for a server or, if that is "", removes it.
func SetAlias(alias, server string) error {
	path, err := Path(aliasFile)
	if err != nil {
		return err
	}
	unlock, err := safefile.Lock(path + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	aliases, err := Aliases()
	if err != nil {
		return err
	}
	if aliases[alias] = server; server == "" {
		delete(aliases, alias)
	}
	data, err := json.Marshal(aliases, jsontext.WithIndent("  "), json.Deterministic(true))
	if err != nil {
		return err
	}
	return safefile.Write(path, append(data, '\n'), safefile.Private)
}
