package rules

import (
	"github.com/drlatch/drlatch/api/wire"
)

var secretDeleted = defineContextual("secret-deleted", Warned, harmOfNoStore)

// secret reads nothing of a Secret but its metadata.
func (val validator) secret() []Finding {
	if val.New != nil {
		return nil
	}

	object := metadataOf(val.Old)
	if val.UserInfo.actsForHub() || val.routineDeletion(object) {
		return nil
	}

	var profiles []string

	for _, name := range []string{wire.HubConfigMap, wire.ClusterConfigMap} {
		if c := val.inventory.config(name); c != nil && profiles == nil {
			profiles = c.profilesUsing(Key{KindSecret, object.Namespace, object.Name})
		}
	}

	if len(profiles) == 0 {
		return nil
	}

	return []Finding{secretDeleted.at("", "it holds the keys of S3 profile %s, whose store cannot be reached until it is back",
		listOf(profiles, Quote))}
}

func (c *config) profilesUsing(secret Key) []string {
	var names []string

	for _, name := range c.profiles {
		if c.secretOf(c.profileAt(c.index[name])) == secret {
			names = append(names, name)
		}
	}

	return names
}
