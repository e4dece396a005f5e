#include <fstream>
#include <iloo/matrices.hpp>
#include <iloo/progress.hpp>
#include <iloo/reference_file.hpp>
#include <iloo/report.hpp>
#include <iloo/simulate_counts.hpp>
#include <iostream>

int main() {
    // The caller's own data: a row-major matrix of doubles, in which two samples are swapped, and their labels.
    const iloo::Simulation simulation = iloo::simulate_counts(
        {.replicates = 6, .features = 3000, .dispersion = 0.03, .groups = 2, .faults = {iloo::SampleFault::swap}});
    std::vector<double> values;
    for (std::size_t i = 0; i < simulation.counts.feature_count(); ++i) values.append_range(simulation.counts.row(i));
    iloo::TextColumn condition{"condition", {}};
    for (const std::size_t group : simulation.group_indices)
        condition.values.push_back(group == 0 ? "control" : "treated");

    const iloo::ProgressObserver observer([](iloo::Progress) { return true; });  // Returning false cancels the job.
    iloo::Dataset data = iloo::import_counts<double>(std::mdspan(values.data(), values.size() / 12, 12)).data;
    data.samples.columns = {condition};
    const iloo::Design design = iloo::make_design(data.samples, {.groups = {"condition"}});
    const iloo::Analysis analysis = iloo::analyse(data, design, {.threads = 2});

    const iloo::Findings findings = iloo::collect_findings(data, analysis);
    for (const iloo::Finding& finding : findings.rows)
        std::cout << name_of(finding.kind) << ": " << iloo::format_message(finding.message) << '\n';
    std::cout << "first p-value: " << iloo::compute_matrix(data, analysis, iloo::Statistic::p_value)[0] << '\n';
    std::ofstream("report.html") << iloo::make_report(data, analysis, findings);
    std::ofstream("cohort.iloo") << iloo::encode_reference(iloo::fit_reference(data, design).reference);
}
