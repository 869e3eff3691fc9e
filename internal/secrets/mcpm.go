package secrets

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpgate/mcpgate/internal/home"
	"github.com/mcpgate/mcpgate/internal/keychain"
	"github.com/mcpgate/mcpgate/internal/text"
)

// MCPMPrefix begins the value by which a client's config names a secret in mcpm's store.
const MCPMPrefix = "mcpm:keychain:"

// MCPM is mcpm's store, by "<server>/<KEY>". It is only ever read.
type MCPM map[string]string

// LoadMCPM reads ~/.mcpm/secrets.enc.json, which need not exist.
func LoadMCPM() (MCPM, error) {
	path, data, err := home.Read("secrets.enc.json")
	var m MCPM
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err == nil && json.Unmarshal(text.Decode(data), &m) != nil {
		err = fmt.Errorf("%s is damaged\nhint: restore it, or move it away and set the secrets again", path)
	}
	return m, err
}

// Find returns the name under which the store has a server's variable, or "".
func (m MCPM) Find(server, variable string) string {
	plain := strings.Map(func(r rune) rune {
		if r == '.' || r == '-' || r == '_' || '0' <= r && r <= '9' || 'a' <= r|0x20 && r|0x20 <= 'z' {
			return r
		}
		return '_'
	}, server)
	sum := sha256.Sum256([]byte(server))
	for _, id := range []string{plain[:min(len(plain), 200)] + "-" + hex.EncodeToString(sum[:6]), server} {
		if m[id+"/"+variable] != "" {
			return id + "/" + variable
		}
	}
	return ""
}

// Open decrypts the named value.
func (m MCPM) Open(name string) (string, error) {
	value, err := openMCPM(m[name])
	if err != nil {
		return "", fmt.Errorf("mcpm's secret %q cannot be read: %w\nhint: give the value again with 'mcpgate secrets set'", name, err)
	}
	return value, nil
}

// openMCPM reads [k1:]<salt>:<iv>:<ciphertext>, in hex.
func openMCPM(sealed string) (string, error) {
	sealed, underMaster := strings.CutPrefix(sealed, "k1:")
	var parts [][]byte
	for field := range strings.SplitSeq(sealed, ":") {
		part, _ := hex.DecodeString(field) // what is damaged fails below
		parts = append(parts, part)
	}
	if len(parts) != 3 || len(parts[1]) != 12 {
		return "", errors.New("it is absent or damaged")
	}
	derive := machineKey
	if underMaster {
		derive = masterKey
	}
	key, err := derive(parts[0])
	if err != nil {
		return "", err
	}
	block, _ := aes.NewCipher(key) // these two fail only on a key of another length
	aead, _ := cipher.NewGCM(block)
	value, err := aead.Open(nil, parts[1], parts[2], nil)
	if err != nil {
		return "", errors.New("it was stored under another key, host name or user")
	}
	return string(value), nil
}

func masterKey(salt []byte) ([]byte, error) {
	encoded, err := keychain.Foreign("mcpm", "secret-store-master-key")
	if err != nil {
		return nil, err
	}
	master, _ := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded)) // a damaged one opens nothing
	return hkdf.Key(sha256.New, master, salt, "mcpm-secret-store-v1", 32)
}

func machineKey(salt []byte) ([]byte, error) {
	host, hostErr := os.Hostname()
	me, userErr := user.Current()
	if err := errors.Join(hostErr, userErr); err != nil {
		return nil, err
	}
	name := me.Username[strings.LastIndex(me.Username, `\`)+1:] // Node leaves out the Windows domain
	return pbkdf2.Key(sha256.New, "mcpm:"+host+":"+name, salt, 600_000, 32)
}
