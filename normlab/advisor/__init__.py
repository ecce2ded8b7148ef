"""Compare scalers and models on the user's dataset. `comparison.compare` runs these stages:

1. `roles` infers which columns are the target, the features, the groups and the time.
2. `splitting` makes folds that do not leak.
3. `cross_validation` scores each (model, scaler) pair on them.
4. `significance` tests each scaler's gain over no scaling.
5. `recommendation` selects a pair.
6. `report` writes the command's HTML report.

The names exported here are those that `Comparison.code` imports.
"""

from normlab.advisor.frames import RawRows
from normlab.advisor.scoring import auc
from normlab.advisor.splitting import fair_folds

__all__ = ["RawRows", "auc", "fair_folds"]
