package confstore

import (
	"encoding/json"
	"slices"
	"strconv"
)

// snapshot is the JSON form of a Store. The built-in defaults come from the binary.
type snapshot struct {
	Dir      rawText        `json:"dir"`
	Settings []savedSetting `json:"settings"`
	Host     [][2]rawText   `json:"host"` // variable and value
}

type savedSetting struct {
	Name    rawText `json:"name"`
	Value   rawText `json:"value"`
	Layer   Layer   `json:"layer"`
	File    rawText `json:"file,omitempty"`
	Line    int     `json:"line,omitempty"`
	Option  string  `json:"option,omitempty"`
	Final   bool    `json:"final,omitempty"`
	Literal bool    `json:"literal,omitempty"`
	NoValue bool    `json:"noValue,omitempty"`
}

// rawText travels with Go's string escapes, because JSON would replace bytes that are not UTF-8.
type rawText string

func (t rawText) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(t))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (t *rawText) UnmarshalText(text []byte) error {
	s, err := strconv.Unquote(`"` + string(text) + `"`)
	*t = rawText(s)
	return err
}

// MarshalJSON writes every setting with its source, and the host variables that the values use, so that
// a task on another host reads the same values. The result holds sensitive values too.
func (c *Store) MarshalJSON() ([]byte, error) {
	snap := snapshot{Dir: rawText(c.dir)}
	variables := []string{"user.name"}
	for _, key := range c.Mentioned() {
		settings, winner := c.Settings(key)
		if winner >= 0 {
			variables = append(variables, c.expand(settings[winner]).names...)
		}
		for _, s := range settings {
			if s.Source.Layer != BuiltIn {
				snap.Settings = append(snap.Settings, savedSetting{
					Name: rawText(s.Name), Value: rawText(s.Value),
					Layer: s.Source.Layer, File: rawText(s.Source.File), Line: s.Source.Line, Option: s.Source.Option,
					Final: s.Final, Literal: s.Literal, NoValue: s.NoValue,
				})
			}
		}
	}
	slices.Sort(variables)
	for _, name := range slices.Compact(variables) {
		if value, ok := c.hostVariable(name); ok {
			snap.Host = append(snap.Host, [2]rawText{rawText(name), rawText(value)})
		}
	}
	return json.Marshal(snap)
}

// UnmarshalJSON replaces c with a snapshot. From then on c ignores this process's environment.
func (c *Store) UnmarshalJSON(data []byte) error {
	var snap snapshot
	if err := json.Unmarshal(data, &snap); err != nil {
		return Errorf("configuration snapshot: %w", err)
	}
	restored := Store{dir: string(snap.Dir), bound: map[string]string{}}
	for _, pair := range snap.Host {
		restored.bound[string(pair[0])] = string(pair[1])
	}
	for _, saved := range snap.Settings {
		s := Setting{
			Name: string(saved.Name), Value: string(saved.Value),
			Source: Source{Layer: saved.Layer, File: string(saved.File), Line: saved.Line, Option: saved.Option},
			Final:  saved.Final, Literal: saved.Literal, NoValue: saved.NoValue,
		}
		switch {
		case saved.Layer <= BuiltIn || saved.Layer > Code:
			return Errorf("configuration snapshot: %s has the unknown layer %d", s.Name, saved.Layer)
		case s.Source.File != "":
			restored.addFromFile(s)
		default:
			restored.Put(s)
		}
	}
	*c = restored
	return nil
}
