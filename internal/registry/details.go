package registry

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Details are a listing's fields as they were published, each null where it is absent. Their JSON is that of mcpm's info.
type Details struct {
	Name        jsontext.Value `json:"name"`
	Title       jsontext.Value `json:"title"`
	Description jsontext.Value `json:"description"`
	Version     jsontext.Value `json:"version"`
	Repository  jsontext.Value `json:"repository"`
	WebsiteURL  jsontext.Value `json:"websiteUrl"`
	Packages    jsontext.Value `json:"packages"`
	Remotes     jsontext.Value `json:"remotes"`
	Official    `json:",inline"`
}

// Official is what the registry itself says of a listing.
type Official struct {
	Status        jsontext.Value `json:"status"`
	StatusMessage jsontext.Value `json:"statusMessage,omitzero"`
	PublishedAt   jsontext.Value `json:"publishedAt"`
	UpdatedAt     jsontext.Value `json:"updatedAt"`
	IsLatest      jsontext.Value `json:"isLatest"`
}

// Details returns the listing's fields.
func (l *Listing) Details() Details {
	var entry struct {
		Server Details `json:"server"`
		Meta   struct {
			Official Official `json:"io.modelcontextprotocol.registry/official"`
		} `json:"_meta"`
	}
	_ = json.Unmarshal(l.raw, &entry, jsontext.AllowInvalidUTF8(true)) // it has been read once, more strictly
	// The publisher's own fields of these names count for nothing.
	entry.Server.Official = entry.Meta.Official
	return entry.Server
}

// Links returns the addresses of the repository and the website, which are the publisher's claim.
func (l *Listing) Links() (repository, website string) {
	var repo struct {
		URL loose `json:"url"`
	}
	var site loose
	d := l.Details()
	_, _ = json.Unmarshal(d.Repository, &repo), json.Unmarshal(d.WebsiteURL, &site) // either may be absent, or anything
	return string(repo.URL), string(site)
}
