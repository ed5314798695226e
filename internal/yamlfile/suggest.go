package yamlfile

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// DidYouMean returns the end of a message about an unknown key, which is empty if none of the known ones is near.
func DidYouMean(key string, known []string) string {
	if near := nearestKey(key, known); near != "" {
		return fmt.Sprintf(": did you mean %q?", near)
	}

	return ""
}

// nearestKey prefers a slip of the fingers, and then a key that holds the given one, as s3Bucket holds "bucket".
func nearestKey(key string, names []string) string {
	const longestKey, shortestPart = 64, 4

	if len(key) > longestKey {
		return ""
	}

	key = strings.ToLower(key)
	nearest, least := "", max(2, len(key)/4)+1

	for _, name := range names {
		if distance := levenshtein.ComputeDistance(key, strings.ToLower(name)); distance < least {
			nearest, least = name, distance
		}
	}

	part := strings.TrimPrefix(key, "s3")

	for _, name := range names {
		if nearest == "" && len(part) >= shortestPart && strings.Contains(strings.ToLower(name), part) {
			nearest = name
		}
	}

	return nearest
}
