package fsshell

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gomr/internal/files/storage"
	"gomr/runner/fs"
)

const defaultScope = "default:"

func (s *shell) getfacl() error {
	s.each(s.expandAll(s.operands), s.recursive(s.flags.has("R"), func(it *item) error {
		letters := it.Mode.Perm().String()[1:]
		acl := fmt.Sprintf("user::%s,group::%s,other::%s", letters[:3], letters[3:6], letters[6:])
		if _, _, ok := fs.As[storage.ACLEditor](it.path); ok && it.HasACL {
			access, err := storage.AccessOf(s.ctx, it.entry())
			if err != nil {
				return err
			}
			acl = access.ACL
		}
		s.printf("# file: %s\n# owner: %s\n# group: %s\n", it.shown, it.Owner, it.Group)
		if sticky := modeLetters(it.Mode)[8:]; strings.EqualFold(sticky, "t") {
			s.printf("# flags: --%s\n", sticky)
		}
		entries := strings.Split(acl, ",")
		for _, entry := range entries {
			s.printf("%s%s\n", entry, effectiveRights(entry, entries))
		}
		s.printf("\n")
		return nil
	}))
	return nil
}

// effectiveRights is a remark on an entry whose rights the list's mask cuts down, or "".
func effectiveRights(entry string, entries []string) string {
	rest := strings.TrimPrefix(entry, defaultScope)
	scope := strings.TrimSuffix(entry, rest)
	i := slices.IndexFunc(entries, func(other string) bool { return strings.HasPrefix(other, scope+"mask::") })
	if i < 0 || strings.HasPrefix(rest, "user::") || strings.HasPrefix(rest, "other::") {
		return ""
	}
	rights, mask := entry[len(entry)-3:], entries[i][len(entries[i])-3:]
	effective := []byte(rights)
	for i := range effective {
		if mask[i] == '-' {
			effective[i] = '-'
		}
	}
	if string(effective) == rights {
		return ""
	}
	return "\t#effective:" + string(effective)
}

func (s *shell) setfacl() error {
	change, err := s.aclChange()
	if err != nil {
		return err
	}
	var entries []string
	paths := s.operands
	if change != storage.RemoveACL && change != storage.RemoveDefaultACL {
		if len(paths) < 2 {
			return usageError("Missing either <acl_spec> or <path>")
		}
		entries, err = parseACL(paths[0], change != storage.RemoveEntries)
		if err != nil {
			return err
		}
		paths = paths[1:]
	}
	if len(paths) > 1 {
		return usageError("Too many arguments")
	}
	deep := s.flags.has("R")
	s.each(s.expandAll(paths), s.recursive(deep, func(it *item) error {
		own := entries
		if deep && !it.Dir {
			own = slices.DeleteFunc(slices.Clone(own), func(entry string) bool { return strings.HasPrefix(entry, defaultScope) })
		}
		if len(own) == 0 && len(entries) > 0 {
			return nil
		}
		return storage.EditACL(s.ctx, it.path, change, strings.Join(own, ","))
	}))
	return nil
}

func (s *shell) aclChange() (storage.ACLChange, error) {
	var changes []storage.ACLChange
	for flag, change := range map[string]storage.ACLChange{
		"b": storage.RemoveACL, "k": storage.RemoveDefaultACL, "m": storage.ModifyEntries, "x": storage.RemoveEntries,
		"-set": storage.ReplaceEntries,
	} {
		if s.flags.has(flag) {
			changes = append(changes, change)
		}
	}
	switch len(changes) {
	case 0:
		return 0, usageError("Expected one of -b, -k, -m, -x or --set options")
	case 1:
		return changes[0], nil
	}
	return 0, usageError("Specified flags contains both remove and modify flags")
}

// parseACL checks a list of entries, and writes each in full.
func parseACL(spec string, withRights bool) (entries []string, err error) {
	pattern := `^((?:default:)?)((?i)user|group|mask|other)(?::([^:]*):?)?()$`
	if withRights {
		pattern = `^((?:default:)?)((?i)user|group|mask|other):([^:]*):([r-][w-][x-])$`
	}
	for entry := range strings.SplitSeq(spec, ",") {
		m := regexp.MustCompile(pattern).FindStringSubmatch(entry)
		if m == nil {
			return nil, usagef("Invalid <aclSpec> : %s", entry)
		}
		entries = append(entries, m[1]+strings.ToLower(m[2])+":"+m[3]+":"+m[4])
	}
	return entries, nil
}
