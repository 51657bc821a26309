# Figures from public analyses, which `innsight reproduce` sets beside its own. No result is
# computed from them.
#
# A study's `settings` are those of `innsight run`. A figure names a method of
# innsight.ablation.reproduction.Measures and its arguments, the published value, and how far
# the measured one may lie from it: its own `allow`, or else its study's. An allowance is
# the published rounding, unless the figure moves with the seed (a forest, a random split, a
# sample) or with a few bookings that lie on the threshold (a confusion table, a cost).

A:
  - study: the table
    settings: {experiment: protocol_a}
    allow: 0.0005
    figures:
      rows: {measure: [fact, ingest, rows, read], published: 119390}
      share cancelled: {measure: [fact, ingest, cancel_rate], published: 0.370}
      later copies: {measure: [fact, twins, later_copies], published: 31994}
      cancel rate with a copy: {measure: [fact, twins, cancel_rate_with_a_copy], published: 0.584}
      cancel rate without: {measure: [fact, twins, cancel_rate_without], published: 0.262}
      distinct rows before 2017: {measure: [fact, split, rows, before_test], published: 55704}
      distinct rows in 2017: {measure: [fact, split, rows, test], published: 31692}
      AUC of lead_time alone: {measure: [alone, lead_time], published: 0.648}
      AUC of adr alone: {measure: [alone, adr], published: 0.589}
      AUC of previous_cancellations alone: {measure: [alone, previous_cancellations], published: 0.497}
      AUC of market_segment alone: {measure: [alone, market_segment], published: 0.619}
      break-even of a call for a catch worth 5: {measure: [break_even, {action: call, call: 1, catch: 5}], published: 0.2}
      break-even of a call for a catch worth 2: {measure: [break_even, {action: call, call: 1, catch: 2}], published: 0.5}

  - study: random split, copies kept, forest
    # The tested model is fitted on all rows before the test part. The protocol has no use for
    # the earlier fit that predicts the validation rows, and this share makes that fit a small one.
    settings: &forest {experiment: protocol_a, split.validation_share: 0.95, split: random, dedupe: keep}
    allow: 0.008
    figures:
      AUC: {measure: [score, roc_auc], published: 0.884}
      PR-AUC: {measure: [score, pr_auc], published: 0.853}
      log loss: {measure: [score, log_loss], published: 0.395}

  - study: random split, forest
    settings: {<<: *forest, dedupe: drop}
    allow: 0.008
    figures:
      AUC: {measure: [score, roc_auc], published: 0.788}
      PR-AUC: {measure: [score, pr_auc], published: 0.606}
      log loss: {measure: [score, log_loss], published: 0.475}

  - study: 2017, logistic
    settings: {experiment: protocol_a, model: sklearn_logistic}
    allow: 0.004
    figures:
      AUC: {measure: [score, roc_auc], published: 0.727}
      PR-AUC: {measure: [score, pr_auc], published: 0.559}
      log loss: {measure: [score, log_loss], published: 0.553}
      majority accuracy: {measure: [score, majority_accuracy], published: 0.681, allow: 0.0005}
      log loss of a constant rate: {measure: [constant, log_loss], published: 0.638, allow: 0.0005}
      share cancelled: {measure: [score, observed], published: 0.319, allow: 0.0005}

  - study: 2017, forest
    settings: &later {<<: *forest, dedupe: drop, split: chronological}
    allow: 0.004
    figures:
      AUC: {measure: [score, roc_auc], published: 0.744}
      PR-AUC: {measure: [score, pr_auc], published: 0.565}
      log loss: {measure: [score, log_loss], published: 0.539}
      mean probability: {measure: [score, mean_predicted], published: 0.290}
      flagged at 0.3: {measure: [acting, flagged, 0.3], published: 0.507, allow: 0.02}
      precision at 0.3: {measure: [acting, precision, 0.3], published: 0.485, allow: 0.02}
      recall at 0.3: {measure: [acting, recall, 0.3], published: 0.771, allow: 0.02}
      flagged at 0.4: {measure: [acting, flagged, 0.4], published: 0.288, allow: 0.02}
      precision at 0.4: {measure: [acting, precision, 0.4], published: 0.536, allow: 0.02}
      recall at 0.4: {measure: [acting, recall, 0.4], published: 0.483, allow: 0.02}
      flagged at 0.5: {measure: [acting, flagged, 0.5], published: 0.068, allow: 0.02}
      precision at 0.5: {measure: [acting, precision, 0.5], published: 0.675, allow: 0.02}
      recall at 0.5: {measure: [acting, recall, 0.5], published: 0.145, allow: 0.02}

  - study: 2017, forest with four late columns
    settings:
      <<: *later
      boundary.add: [days_in_waiting_list, booking_changes, total_of_special_requests, assigned_room_type, required_car_parking_spaces]
    allow: 0.004
    figures:
      AUC: {measure: [score, roc_auc], published: 0.798}
      PR-AUC: {measure: [score, pr_auc], published: 0.633}
      log loss: {measure: [score, log_loss], published: 0.503}

  - study: 2017, forest without deposit_type
    settings:
      <<: *later
      boundary.drop: [arrival_date_year, arrival_date_day_of_month, agent, company, deposit_type]
    allow: 0.004
    figures:
      AUC: {measure: [score, roc_auc], published: 0.741}
      PR-AUC: {measure: [score, pr_auc], published: 0.550}
      log loss: {measure: [score, log_loss], published: 0.545}

B:
  - study: logistic on 80%
    settings: &eighty {experiment: protocol_b, split.refit: true}
    allow: 0.001
    figures:
      AUC: {measure: [score, roc_auc], published: 0.889}
      Brier: {measure: [score, brier], published: 0.127}
      accuracy: {measure: [score, accuracy], published: 0.808}
      true negatives: {measure: [confusion, true_negative], published: 13743, allow: 10}
      false positives: {measure: [confusion, false_positive], published: 1290, allow: 10}
      false negatives: {measure: [confusion, false_negative], published: 3286, allow: 10}
      true positives: {measure: [confusion, true_positive], published: 5559, allow: 10}

  - study: least squares on 80%
    settings: {experiment: protocol_b, model: linear, split.refit: true}
    allow: 0.001
    figures:
      share under 0: {measure: [of_model, share_under_0], published: 0.071}
      share over 1: {measure: [of_model, share_over_1], published: 0.058}

  - study: logistic on 60%
    settings: &sixty {experiment: protocol_b}
    allow: 0.001
    figures:
      best threshold: {measure: [cheapest, {}], published: 0.82}
      threshold in theory: {measure: [break_even, {}], published: 0.75}
      best threshold for a walk at 150: {measure: [cheapest, {walk: 150}], published: 0.61}
      threshold in theory for a walk at 150: {measure: [break_even, {walk: 150}], published: 0.60}
      cost of never reselling: {measure: [cost, 1], published: 37.04, allow: 0.005}
      cost at 0.5: {measure: [cost, 0.5], published: 29.91, allow: 0.02}
      cost at 0.75: {measure: [cost, 0.75], published: 23.77, allow: 0.02}
      cost at 0.82: {measure: [cost, 0.82], published: 23.31, allow: 0.02}
      precision at 0.82: {measure: [acting, precision, 0.82], published: 0.975}
      recall at 0.82: {measure: [acting, recall, 0.82], published: 0.401}
      AUC at the city hotel: {measure: [group, hotel, City Hotel, roc_auc, 0.82], published: 0.883}
      AUC at the resort: {measure: [group, hotel, Resort Hotel, roc_auc, 0.82], published: 0.893}
      foreign guests resold: {measure: [group, domestic, "no", resold, 0.82], published: 0.009}
      domestic guests resold: {measure: [group, domestic, "yes", resold, 0.82], published: 0.362}
      foreign guests walked: {measure: [group, domestic, "no", walked, 0.82], published: 0.0008, allow: 0.0001}
      domestic guests walked: {measure: [group, domestic, "yes", walked, 0.82], published: 0.019}
      foreign cancellations missed: {measure: [group, domestic, "no", missed, 0.82], published: 0.965}
      domestic cancellations missed: {measure: [group, domestic, "yes", missed, 0.82], published: 0.377}

  - study: logistic on 60%, without domestic
    settings: {<<: *sixty, boundary.add: []}
    allow: 0.001
    figures:
      foreign guests walked: {measure: [group, domestic, "no", walked, 0.82], published: 0.0011, allow: 0.0001}
      domestic guests walked: {measure: [group, domestic, "yes", walked, 0.82], published: 0.003}
      cost at 0.82: {measure: [cost, 0.82], published: 23.77, allow: 0.02}

  - study: special requests alone
    settings: {<<: *eighty, boundary.timings: [], boundary.add: [total_of_special_requests]}
    allow: 0.001
    figures:
      coefficient: {measure: [coefficient, total_of_special_requests], published: -0.722}
      odds ratio: {measure: [odds_ratio, total_of_special_requests], published: 0.486}

  - study: logistic tested on 2017
    settings:
      <<: *eighty
      split: chronological
      boundary.drop: [assigned_room_type, agent, company, country, arrival_date_year]
    allow: 0.001
    figures:
      AUC: {measure: [score, roc_auc], published: 0.851}

  - study: logistic on 20,000 rows
    settings: {<<: *sixty, model.max_rows: 20000}
    allow: 0.005
    figures:
      AUC: {measure: [score, roc_auc], published: 0.888}

  - study: LDA on 20,000 rows
    settings: &sample {experiment: protocol_b, model: lda, model.max_rows: 20000}
    allow: 0.005
    figures:
      AUC: {measure: [score, roc_auc], published: 0.879}

  - study: 25 neighbours among 20,000 rows
    settings: {<<: *sample, model: knn}
    allow: 0.005
    figures:
      AUC: {measure: [score, roc_auc], published: 0.900}

  - study: naive Bayes on 20,000 rows
    settings: {<<: *sample, model: naive_bayes}
    allow: 0.005
    figures:
      AUC: {measure: [score, roc_auc], published: 0.792}
      isotonic calibration lowers Brier (1 for yes): {measure: [isotonic_helps], published: 1}

C:
  - study: the table
    # Without an arrival date, the 37 rows of 29 February 2018 stay in, as they did there.
    settings: {experiment: protocol_c, dataset.roles.arrival: null}
    allow: 0.005
    figures:
      rows: {measure: [fact, ingest, rows, read], published: 36275}
      share cancelled: {measure: [fact, ingest, cancel_rate], published: 0.328, allow: 0.0005}
      later copies: {measure: [fact, twins, later_copies], published: 10275}
      median lead time: {measure: [median, lead_time], published: 57}
      Pearson's r of lead time and cancelling: {measure: [pearson, all, lead_time, (cancelled)], published: 0.44}
      r of repeat guest and earlier cancellations, if cancelled:
        {measure: [pearson, cancelled, repeated_guest, no_of_previous_cancellations], published: 0.63}
      chi-square of having children:
        measure: [chi_square_of_any, no_of_children]
        published: 8.98
        known_gap: The whole table gives more, with the same conclusion (the critical value is 2.706).
      accuracy of a distance discriminant:
        measure: [discriminant_accuracy, {fit_share: 0.001, test_rows: 200, draws: 1000}]
        published: 0.99
        known_gap: The mean of 1,000 draws is below the accuracy of saying that nobody cancels.
      accuracy of saying that nobody cancels: {measure: [share_stayed], published: 0.672, allow: 0.0005}
