package usage

import "github.com/drlatch/drlatch/api/cns"

// Budget is a quota's limit beside what is recorded against it by usages of every kind.
type Budget struct {
	Namespace string `json:"namespace"`
	Quota     string `json:"name"`
	Policy    string `json:"storagePolicyId"`
	// Limit is nil for a quota that sets none.
	Limit    *int64 `json:"limitBytes,omitempty"`
	Used     int64  `json:"usedBytes"`
	Reserved int64  `json:"reservedBytes"`
}

// Budgets returns one Budget for each quota, in the quotas' order.
func Budgets(quotas []cns.StoragePolicyQuota, usages []cns.StoragePolicyUsage) []Budget {
	type scope struct{ namespace, policy string }

	recorded := map[scope]Budget{}

	for i := range usages {
		u := &usages[i]
		used, _ := u.Status.QuotaUsage.Used.Bytes()
		reserved, _ := u.Status.QuotaUsage.Reserved.Bytes()
		key := scope{u.Namespace, u.Spec.StoragePolicyID}
		recorded[key] = Budget{Used: add(recorded[key].Used, used), Reserved: add(recorded[key].Reserved, reserved)}
	}

	budgets := make([]Budget, len(quotas))
	for i := range quotas {
		quota := &quotas[i]
		budget := recorded[scope{quota.Namespace, quota.Spec.StoragePolicyID}]

		budget.Namespace, budget.Quota, budget.Policy = quota.Namespace, quota.Name, quota.Spec.StoragePolicyID
		if limit, ok := quota.Spec.Limit.Bytes(); ok {
			budget.Limit = &limit
		}

		budgets[i] = budget
	}

	return budgets
}
